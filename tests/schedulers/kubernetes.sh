# shellcheck shell=bash
# Part of scripts/check-schedulers: creates the Job example on a control plane of its own. There is
# no node, so the pods that the Job controller makes are then run here, as plain processes.

export PATH="$PATH:$TOOLS/kubernetes/bin"
if ! { has kube-apiserver && has kube-controller-manager && has kubectl && has etcd; }; then
    has micromamba || die "install Kubernetes's servers, kubectl and etcd, or micromamba, then run this again"
    conda_install kubernetes kubernetes-server kubernetes-client etcd
fi
has openssl || apt_install openssl

say "Starting $(kube-apiserver --version)"
cluster="$WORK/kubernetes"
mkdir -p "$cluster/volume"
etcd_url="http://127.0.0.1:$(free_port)"
api_port=$(free_port)
token=$(openssl rand -hex 16)
openssl genrsa -out "$cluster/accounts.key" 2048 2>/dev/null
echo "$token,check,1,system:masters" >"$cluster/tokens.csv"
background etcd etcd --data-dir "$cluster/etcd" --listen-client-urls "$etcd_url" \
    --advertise-client-urls "$etcd_url" --listen-peer-urls "http://127.0.0.1:$(free_port)"
background apiserver kube-apiserver --etcd-servers "$etcd_url" --cert-dir "$cluster" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --secure-port "$api_port" \
    --token-auth-file "$cluster/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-issuer check --service-account-key-file "$cluster/accounts.key" \
    --service-account-signing-key-file "$cluster/accounts.key"
export KUBECONFIG="$cluster/config" KUBECACHEDIR="$cluster/cache"
await "a certificate" test -s "$cluster/apiserver.crt"
{
    kubectl config set-cluster check --server "https://127.0.0.1:$api_port" --certificate-authority "$cluster/apiserver.crt"
    kubectl config set-credentials check --token "$token"
    kubectl config set-context check --cluster check --user check
    kubectl config use-context check
} >/dev/null
await "the API server" kubectl get --raw /readyz
background controllers kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
    --controllers job,serviceaccount
await "the service account" kubectl get serviceaccount default

say "Creating shards-job.yaml"
if sed 's/completionMode/completionMood/' "$EXAMPLES/shards-job.yaml" | kubectl create --validate=strict -f - 2>/dev/null; then
    die "the API server took a misspelt Job, so it validates nothing"
fi
kubectl create --validate=strict --warnings-as-errors -f "$EXAMPLES/shards-job.yaml"
await "four pods" sh -c 'kubectl get pods -o json | jq --exit-status ".items | length == 4"'

say "Running its pods' commands"
ln -s "$TARGET/debug/servescope" "$cluster/volume/servescope"
# Each pod as one line for a shell, with the variables that its node would give it.
kubectl get pods -o json | jq --compact-output '.items[] | .metadata as $own | .spec.containers[0]
    | def field: capture("metadata.(?<map>\\w+)\\[.(?<key>.*).\\]") | $own[.map][.key];
      [.env[] | select(.valueFrom.secretKeyRef | not) | "\(.name)=\(.value // (.valueFrom.fieldRef.fieldPath | field))"]
      + ["LEAD_SECONDS=5"] + .command | @sh' >"$cluster/pods"
pods=()
while read -r pod; do
    (cd "$cluster/volume" && eval "env $(jq --raw-output . <<<"$pod")" '"--url=$URL" "${STEPS[@]}"') >>"$WORK/pods.log" 2>&1 &
    pods+=("$!")
done <"$cluster/pods"
for pod in "${pods[@]}"; do wait "$pod"; done
check_merged "$cluster/volume/$(kubectl get jobs -o 'jsonpath={.items[0].metadata.name}').arrow"
