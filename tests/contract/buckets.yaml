appname: contract
buckets:
- name: files
  versioning: true
  cors: [{allowed_origins: ["https://example.com"]}]
  policies: [{name: no-deleting, flag: deny, permissions: [s3:PutBucketAcl], targets: [{identifier: "#SELF"}]}]
  upload: [{source: buckets.yaml, destination: docs/}]
