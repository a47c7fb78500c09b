#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It sets the machine up, then runs scripts for the host.
set -eu

/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 -o nsdelegate cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
ip link set lo up

# Not in this process: it adopts orphans, and the signal of one's end makes `read` lose its line.
/answer &
wait $!
