appname: trial
collections: [{name: topic, template_file: stack.json}]
