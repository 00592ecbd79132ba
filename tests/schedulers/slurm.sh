# shellcheck shell=bash
# Part of scripts/check-schedulers: submits the sbatch example to a Slurm of its own.

[ "$(id -u)" = 0 ] || die "Slurm needs root. Run this with sudo, or check only kubernetes"
has slurmctld || apt_install slurm-wlm

say "Starting Slurm"
slurm="$WORK/slurm"
mkdir -p "$slurm/state" "$slurm/spool" "$slurm/job"
mungekey --create --keyfile "$slurm/munge.key"
background munge munged --foreground --force --socket "$slurm/munge" --key-file "$slurm/munge.key" \
    --pid-file "$slurm/munge.pid" --seed-file "$slurm/munge.seed"
export SLURM_CONF="$slurm/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$slurm/munge
StateSaveLocation=$slurm/state
SlurmdSpoolDir=$slurm/spool
SlurmctldPidFile=$slurm/controller.pid
SlurmdPidFile=$slurm/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
# The node claims the 16 CPUs that the example asks for, whatever this machine has.
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=node Default=YES
END
await munge test -S "$slurm/munge"
background slurmctld slurmctld -D
background slurmd slurmd -D -N node
await "the node" sh -c 'sinfo --noheader --format=%t | grep -qx idle'

say "Submitting shards.sbatch to $(sinfo --version)"
LEAD_SECONDS=5 timeout 300 sbatch --wait --nodes=1 --chdir="$slurm/job" "$EXAMPLES/shards.sbatch" "--url=$URL" "${STEPS[@]}"
check_merged "$slurm"/job/servescope-*[0-9].arrow
