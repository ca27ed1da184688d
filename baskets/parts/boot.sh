#!/bin/sh
# Runs once, at the web server's first boot. It is a template too.
echo "<%= myAppName %> (<%= environment %>)" > /etc/motd
