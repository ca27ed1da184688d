# A private server that is groomed through a jump host, with every sort of secret.
appname: trial

parameters:
- {name: greeting, default: hello}

generate_passwords:
- {itemname: db, minlength: 20}

vpcs:
- {name: main, availability_zones: [us-east-1a]}

msg_queues:
- name: jobs

servers:
- name: web
  size: t3.micro
  vpc: {name: main, subnet_pref: private}
  run_list: [app]
  secrets: {token: recorded-token}
  vault_access: [{item: db}, {vault: team, item: api}]
  dependencies: [{type: msg_queue, name: jobs, my_phase: groom}]
  groomer_variables: {greeting: <%= greeting %>, workers: 2}
  ansible_vars:
    ansible_become: false
    ansible_remote_tmp: $HOME/tmp
    ansible_python_interpreter: /usr/bin/python3
