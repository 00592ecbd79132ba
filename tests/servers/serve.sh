#!/usr/bin/env bash
# Runs one of the servers that scripts/check-servers installs, on loopback and with telemetry off.
#
#     serve.sh NAME PORT FOLDER [ARGUMENT...]
#
# FOLDER takes the server's own files. A gateway's arguments are the URLs of the servers behind it,
# and any other server's are added to its command line. SGLang and Dynamo open internal ports on
# every interface, so run them only in a network namespace that has nothing but loopback.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
tools="$here/../../.tools"
installed="$tools/servers"
name=$1 port=$2 folder=$3
shift 3

MODEL=smol
CONTEXT=2048
checkpoint="$installed/model"

export DO_NOT_TRACK=1 HF_HUB_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 GLOO_SOCKET_IFNAME=lo
# Without compiled modules, the Python servers take three times as long to start.
unset PYTHONDONTWRITEBYTECODE

serve_vllm() {
    export PYTHONPATH="$here/plugins" VLLM_NO_USAGE_STATS=1 VLLM_HOST_IP=127.0.0.1
    exec "$installed/vllm/bin/vllm" serve "$checkpoint" --served-model-name "$MODEL" \
        --host 127.0.0.1 --port "$port" --max-model-len "$CONTEXT" --enforce-eager \
        --enable-prompt-tokens-details "$@"
}

serve_sglang() {
    export PYTHONPATH="$here/plugins" SGLANG_USE_CPU_ENGINE=1 SGLANG_HOST_IP=127.0.0.1
    # On every core, the model would hold up SGLang's own HTTP process and the client.
    export OMP_NUM_THREADS=1
    exec "$installed/sglang/bin/python" -m sglang.launch_server --model-path "$checkpoint" \
        --served-model-name "$MODEL" --host 127.0.0.1 --port "$port" --context-length "$CONTEXT" \
        --device cpu --attention-backend torch_native --sampling-backend pytorch \
        --max-total-tokens 8192 --disable-overlap-schedule --enable-metrics --enable-cache-report "$@"
}

# The front end is real. Its worker is the mock that Dynamo's makers ship.
serve_dynamo() {
    export DYN_DISCOVERY_BACKEND=file DYN_FILE_KV="$folder/discovery" DYN_TCP_RPC_HOST=127.0.0.1 \
        DYN_TCP_RESPONSE_STREAM_HOST=127.0.0.1 DYN_EVENT_PLANE_HOST=127.0.0.1 DYN_SYSTEM_HOST=127.0.0.1
    "$installed/dynamo/bin/python" -m dynamo.mocker --model-path "$installed/model" \
        --model-name "$MODEL" --max-model-len "$CONTEXT" "$@" &
    exec "$installed/dynamo/bin/python" -m dynamo.frontend --http-host 127.0.0.1 --http-port "$port" \
        --enable-anthropic-api
}

serve_ollama() {
    # Ollama keeps its key and its models under the home folder.
    export HOME="$folder" OLLAMA_HOST="127.0.0.1:$port" OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=512
    printf 'FROM %s\nPARAMETER num_thread 1\n' "$tools/smollm2.gguf" >"$folder/Modelfile"
    {
        until "$installed/ollama/bin/ollama" list; do sleep 0.5; done
        "$installed/ollama/bin/ollama" create "$MODEL" --file "$folder/Modelfile"
    } &
    exec "$installed/ollama/bin/ollama" serve
}

serve_vllm_router() {
    exec "$installed/vllm-router/bin/vllm-router" --host 127.0.0.1 --port "$port" \
        --prometheus-host 127.0.0.1 --prometheus-port "$((port + 1))" --policy round_robin \
        --worker-startup-check-interval 1 --worker-urls "$@"
}

serve_litellm() {
    export LITELLM_LOCAL_MODEL_COST_MAP=True LITELLM_MASTER_KEY="$SERVESCOPE_API_KEY"
    cat >"$folder/litellm.yaml" <<END
model_list:
  - model_name: $MODEL
    litellm_params: { model: hosted_vllm/$MODEL, api_base: "$1/v1" }
END
    exec "$installed/litellm/bin/litellm" --host 127.0.0.1 --port "$port" \
        --config "$folder/litellm.yaml" --telemetry False
}

serve_nginx() {
    cat >"$folder/nginx.conf" <<END
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream replicas { $(printf 'server %s; ' "${@#http://}") }
    server {
        listen 127.0.0.1:$port;
        location / { proxy_pass http://replicas; proxy_buffering off; }
    }
}
END
    exec "$installed/nginx/sbin/nginx" -e stderr -p "$folder" -c nginx.conf -g "user root;"
}

case "$name" in
vllm) serve_vllm "$@" ;;
vllm-rust) VLLM_USE_RUST_FRONTEND=1 serve_vllm "$@" ;;
sglang) serve_sglang "$@" ;;
sglang-embeddings | sglang-rerank)
    checkpoint="$installed/$name" CONTEXT=512
    # Without chunked prefill, SGLang works out a negative share of memory for itself.
    serve_sglang --is-embedding --disable-radix-cache --chunked-prefill-size=-1 \
        --mem-fraction-static=0.2 "$@"
    ;;
vllm-images) checkpoint="$installed/$name" && serve_vllm "$@" ;;
dynamo) serve_dynamo "$@" ;;
ollama) serve_ollama ;;
vllm-router) serve_vllm_router "$@" ;;
litellm) serve_litellm "$@" ;;
nginx) serve_nginx "$@" ;;
*) echo "error: there is no server named $name" >&2 && exit 2 ;;
esac
