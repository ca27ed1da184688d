appname: contract
buckets:
- {name: site, upload: [{source: stack.json, destination: index.html}]}
cdns:
- {name: edge, origins: [{name: files, bucket: {name: site}}]}
