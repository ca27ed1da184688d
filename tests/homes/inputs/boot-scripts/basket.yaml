appname: trial
servers:
- {name: crlf, size: t3.micro, userdata_script: {path: crlf.sh, use_erb: false}}
- {name: windows, size: t3.micro, platform: windows, windows_admin_username: Some Body}
server_pools:
- name: fleet
  size: t3.micro
  min_size: 1
  max_size: 1
  platform: windows
  userdata_script: {path: crlf.sh, use_erb: false}
