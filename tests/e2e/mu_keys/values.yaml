# Each basket is checked with each value in place of VALUE. A value that is refused has the words
# that must be said of it. `<N>` stands for N letters.
- basket: "search_domains: [{name: find, VALUE}]"
  accepts:
  - "domain_name: <28>"
  - "slow_logs: 'arn:aws:logs:us-east-1:123456789012:log-group:/a/b:*'"
  - "user_pool_id: us-east-1_Ab1, identity_pool_id: 'us-east-1:0a-1b'"
  refuses:
    "domain_name: <29>": 3 to 28 lower-case
    "domain_name: one}, {name: other, domain_name: one": search_domain/find has the `domain_name` one
    "slow_logs: 'arn:aws:logs:eu-west-1:123456789012:log-group:a'": is in eu-west-1
    "slow_logs: 'arn:aws:s3:::a'": not a log group's ARN
    "user_pool_id: us-east-1_Ab1": needs both
    "user_pool_id: a_<54>, identity_pool_id: 'a:0'": 1 to 55 characters
    "user_pool_id: a_b, cognito: {user_pool_id: a_b, identity_pool_id: 'a:0'}": keep one
- basket: "search_domains: [{name: VALUE}]"
  accepts: [ab]
  refuses: {a: 2 to 61}
- basket: "notifiers: [{name: news, subscriptions: [{VALUE}]}]"
  accepts:
  - "endpoint: 'HTTPS://example.test/x', type: HTTPS"
  - "endpoint: ops@example.com, resource: nothing"
  - "resource: {name: f, type: functions, habitat: {id: '210987654321', cloud: AWS, credentials: x}}"
  - "resource: {name: q, type: msg_queues, habitat: {credentials: x}}"
  refuses:
    "type: sqs": needs an `endpoint` or a `resource`
    "endpoint: 'http:example.test'": begins with http://
    "endpoint: 'http://example.test', type: https": begins with https://
    "endpoint: '1234567890123456'": at most 15 digits
    "endpoint: 'x:sqs:y'": a queue's ARN
    "endpoint: phone, type: application": a device's ARN
    "resource: {name: q, habitat: {cloud: AWS}}": the account's `id`
- basket: "notifiers: [{name: news, display_name: VALUE}]"
  accepts: [<100>]
  refuses: {<101>: at most 100 characters}
- basket: "buckets: [{VALUE}]"
  accepts: ["name: a, acl: public-read", "name: a, web_index_object: hi.html"]
  refuses:
    "name: a, acl: open": one of private
    "name: a_": would be
    "name: a-s3alias": reserves the `-s3alias`
    "name: a, web: true, web_index_object: a/b": with no `/`
    "name: a, cors: [{allowed_origins: ['*.*.test']}]": at most one `*`
    "name: a, cors: [{allowed_origins: ['*'], expose_headers: ['*']}]": with no `*`
    "name: a, upload: [{source: code, destination: <1025>}]": at most 1024 bytes
- basket: "functions: [{name: f, runtime: python3.13, code: {path: code}, VALUE}]"
  accepts: ["handler: <128>, timeout: 1800, environment_variable: [{key: K2, value: x}]"]
  refuses:
    "handler: <129>": 1 to 128 characters
    "handler: a b": with no space
    "handler: h, environment_variable: [{key: K, value: x}]": at least two characters
    "handler: h, environment_variable: [{key: _K, value: x}]": begins with a letter
    "handler: h, environment_variable: [{key: 2K, value: x}]": with no digit first
    "handler: h, environment_variable: [{key: AWS_REGION, value: x}]": sets `AWS_REGION` itself
    "handler: h, environment_variable: [{key: KK, value: x}, {key: KK, value: y}]": "`KK` is given twice"
    "handler: h, environment_variable: [{key: KK, value: <4096>}]": at most 4096 bytes
- basket: |
    buckets: [{name: a}, {name: b}]
    functions:
    - {name: f, runtime: python3.13, handler: h, code: {path: code}, triggers: [{service: s3, name: a}]}
    - {name: g, runtime: python3.13, handler: h, code: {path: code}, triggers: [{service: s3, name: VALUE}]}
  accepts: [b]
  refuses: {a: it triggers function/f already}
- basket: "loadbalancers: [{name: front, vpc: {id: vpc-1}, VALUE}]"
  accepts:
  - "listeners: [{lb_protocol: SSL, lb_port: 1, instance_protocol: TCP, ssl_certificate_id: c, tls_policy: tls1.3}]"
  refuses:
    "listeners: [{lb_protocol: TCP, lb_port: 1, instance_protocol: HTTP}]": for TCP cannot reach its targets by HTTP
    "listeners: [{lb_protocol: TCP, lb_port: 1, instance_protocol: UDP}]": for TCP cannot reach its targets by UDP
    "classic: true, listeners: [{lb_protocol: TCP, lb_port: 1, instance_protocol: HTTP}]": for TCP cannot reach its targets by HTTP
    "listeners: [{lb_protocol: TCP, lb_port: 1, targetgroup: g}], targetgroups: [{name: g, proto: HTTP, port: 1}]": for TCP cannot reach its targets by HTTP
    "listeners: [{lb_protocol: TCP, lb_port: 1}, {lb_protocol: HTTP, lb_port: 2}]": both TCP and HTTP
    "listeners: [{lb_protocol: HTTP, lb_port: 1}], healthcheck: {target: 'HTTP:70000/'}": from 1 to 65535
    "listeners: [{lb_protocol: HTTP, lb_port: 1}], healthcheck: {target: 'HTTP:80/<1024>'}": at most 1024
    "listeners: [{lb_protocol: HTTP, lb_port: 1}], app_cookie_stickiness_policy: {name: a, cookie: AWSALBx}": "`AWSALB`"
    "listeners: [{lb_protocol: HTTP, lb_port: 1}], access_log: {enabled: true, s3_bucket_name: b, s3_bucket_prefix: AWSLogs}": free of `AWSLogs`
    "scrub_mu_isms: true, targetgroups: [{name: g_, proto: HTTP, port: 1}]": would be `g-`
- basket: |
    loadbalancers:
    - {name: front, vpc: {id: vpc-1}, listeners: [{lb_protocol: HTTP, lb_port: 80, rules: [{VALUE}]}]}
  accepts:
  - "conditions: [{values: [/a]}], redirect: {host: b.test}"
  - "conditions: [{values: [/a]}], redirect: {host: b.test}, actions: [{action: redirect}]"
  - "conditions: [{field: source-ip, values: [192.0.2.0/24]}, {field: http-request-method, values: [GET]}]"
  refuses:
    "conditions: [{values: [/a]}], actions: [{action: redirect}]": needs a `redirect`
    "conditions: [{values: [/a]}], redirect: {port: 1}, actions: [{action: forward}]": takes no `redirect`
    "conditions: [{values: [/a]}], redirect: {port: 1}, actions: [{redirect: {port: 2}}]": keep one
    "conditions: [{values: [/a]}], redirect: {port: 0}": from 1 to 65535
    "conditions: [{values: [/a]}], redirect: {host: <129>}": 1 to 128 characters
    "conditions: [{values: [/<128>]}]": 1 to 128 characters
    "conditions: [{field: host-header, values: [local]}]": with a `.`
    "conditions: [{field: http-request-method, values: [get]}]": capital letters
    "conditions: [{field: source-ip, values: [192.0.2.1]}]": an address block
- basket: |
    vpcs:
    - name: main
      route_tables:
      - {name: vpn, routes: [{gateway: vgw-0a}]}
      - {name: endpoint, routes: [{gateway: vpce-0a}]}
      - {name: out, routes: [{gateway: "#INTERNET"}]}
      subnets: [{name: one, ip_block: 10.0.0.0/24, VALUE}]
    search_domains: [{name: find, vpc: {name: main, subnet_pref: public}}]
  accepts: ["route_table: vpn", "route_table: endpoint, is_public: true"]
  refuses:
    "route_table: endpoint": no subnet of that VPC is `public`
    "route_table: out, is_public: false": no subnet of that VPC is `public`
    "route_table: internet": write vpn, endpoint or out
- basket: "vpcs: [{name: main, VALUE}]"
  accepts: ["dhcp: {dns_servers: [AmazonProvidedDNS, 192.0.2.255]}"]
  refuses:
    "dhcp: {dns_servers: [192.0.2.256]}": from 0 to 255
    "dhcp: {ntp_servers: [AmazonProvidedDNS]}": an IPv4 address
    "ip_block: 127.0.0.0/16": no block inside
    "subnets: [{name: _a, ip_block: 10.0.0.0/24}]": beginning with a letter or a digit
- basket: "vpcs: [{name: a}, {name: b, ip_block: 10.1.0.0/16}, {name: c, peers: [{vpc: a}, {vpc: b}, {vpc: d}]}, {name: d, VALUE}]"
  accepts: ["zone_count: 1", "ip_block: 10.2.0.0/20"]
- basket: "nosqldbs: [{attributes: [{name: id, type: S}], VALUE}]"
  accepts: ["name: t, read_capacity: 50000, populate: [{id: <2048>}]"]
  refuses:
    "name: t, scrub_mu_isms: true": at least 3 characters
    "name: t, populate: [{id: <2049>}]": at most 2048 bytes
    "name: t, secondary_indexes: [{index_name: abc, key_schema: [{attribute: id, type: HASH}, {attribute: id, type: RANGE}]}]": two different attributes
- basket: "nosqldbs: [{name: t, attributes: [{name: id, type: S, primary_partition: true}, {name: VALUE, type: S, primary_sort: true}]}]"
  accepts: [<255>]
  refuses: {<256>: 1 to 255 bytes, id: another attribute has this name}
