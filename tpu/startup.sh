#!/bin/bash
# The start of the script that every worker runs as root when it boots. machine.py adds the rest.

export HOME=~ PATH=$PATH:/snap/bin
mkdir -p ~/zero-launcher/tpu && cd ~/zero-launcher || exit

# However often the script is started, one copy runs.
exec 9> lock
flock --nonblock 9 || exit 0
exec >> log 2>&1

# A startup script gets lower limits than a login, and libtpu locks memory and opens many files.
ulimit -l unlimited
ulimit -n 100000
