appname: trial
cloud: Google
project: trial-project
servers:
- name: web
  size: e2-small
  platform: windows
  static_ip: {}
  storage: [{size: 20, device: data, volume_type: pd-ssd}]
  metadata: [{key: role, value: web}]
  routes: [{destination_network: 192.0.2.0/24, gateway: "#INTERNET"}]
  create_image: {family: web}
- name: workshop
  size: e2-small
  disk_type: pd-ssd
  create_image: {public: true, image_then_destroy: true}
