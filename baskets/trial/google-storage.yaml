appname: trial
cloud: Google
buckets: [{name: files, upload: [{source: code/app.py, destination: app.py}]}]
