#!/bin/sh
echo "{{msg_queue/jobs.url}}" >/etc/queue
