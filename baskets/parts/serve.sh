#!/bin/sh
# Stands in for an application: one page on port 8080, until the next reboot.
mkdir -p /srv/site
hostname > /srv/site/index.html
systemd-run --unit site python3 -m http.server 8080 --directory /srv/site
