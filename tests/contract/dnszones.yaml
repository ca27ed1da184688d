appname: contract
dnszones:
- name: contract.mudeck.test
  private: false
  records:
  - {name: "*.any", type: TXT, target: some words}
  - name: www
    type: CNAME
    target: www.example.com
    weight: 1
    healthchecks: [{name: page, method: HTTPS}]
