appname: contract
servers:
- name: web
  size: t3.micro
  static_ip: {assign_ip: true}
  storage: [{size: 1}]
  run_list: [base]
  secrets: {token: contract-token}
- name: windows
  size: t3.micro
  platform: windows
  userdata_script: boot.ps1
  create_image: {image_then_destroy: true}
