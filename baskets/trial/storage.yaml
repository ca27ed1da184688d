appname: trial
buckets: [{name: files, versioning: true, upload: [{source: code/app.py, destination: app.py}]}]
nosqldbs:
- {name: items, attributes: [{name: sku, type: S}], populate: [{sku: socks}]}
