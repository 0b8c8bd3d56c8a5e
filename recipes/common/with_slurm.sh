#!/usr/bin/env bash
# with_slurm.sh COMMAND...: runs a command beside a Slurm cluster of one node, and then stops that.
# It needs Debian's slurm-wlm and munge. The cluster has its own key and configuration, listens on
# the loopback address only, and leaves any Slurm of the machine alone.
set -euo pipefail

PATH=$PATH:/usr/sbin
port=${SLURM_TEST_PORT:-26817}
home=$(mktemp -d)
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT
chmod 755 "$home"
mkdir "$home"/{state,spool}

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=yodomi
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=shared Nodes=localhost Default=YES State=UP
EOF

# start NAME OPTION...
start() {
  "$@" >"$home/$1.log" 2>&1 &
  daemons+=($!)
}

# within SECONDS COMMAND...: waits until the command succeeds.
within() {
  local end=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < end)) || { tail "$home"/*.log >&2 && echo "$0: the cluster did not start" >&2 && exit 1; }
    sleep 0.2
  done
}

is_idle() {
  [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]]
}

mungekey --create --keyfile "$home/munge.key"
start munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --seed-file "$home/munge.seed"
within 20 test -S "$home/munge.socket"
start slurmctld -D
start slurmd -D -N localhost
within 60 is_idle
"$@"
