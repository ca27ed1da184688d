# Braces in a boot script, a tag and a DNS record.
appname: trial
msg_queues:
- {name: jobs, delay: 5}
servers:
- name: web
  size: t3.micro
  userdata_script: {path: boot.sh}
firewall_rules:
- name: door
  tags: [{key: note, value: "see {{msg_queue/jobs.name}}"}]
dnszones:
- name: braces.mudeck.test
  private: false
  records: [{name: note, type: TXT, target: "{{msg_queue/jobs.name}}"}]
