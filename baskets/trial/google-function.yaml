appname: trial
cloud: Google
functions: [{name: hello, runtime: python, handler: answer, code: {path: web}}]
