"""Starts each real server on loopback, on one thread, with its cloud features and downloads turned off."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
MODEL = "smol"
KEY = "sk-local-test"
SECONDS_TO_START = 180
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# What LiteLLM would otherwise fetch when it starts.
LITELLM_TABLES = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")


@dataclass(frozen=True)
class Server:
    """`forget` empties the cache of prompts, which otherwise makes an answer depend on the request before it."""

    name: str
    version: str
    url: str
    forget: Callable[[], None] = lambda: None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(folder, **variables):
    """Nothing is inherited, so a developer's own keys, proxies and models stay out of it."""
    (folder / "home").mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "OMP_NUM_THREADS": "1"} | variables


def conda_version(folder, package):
    return json.loads(next(folder.glob(f"{package}/conda-meta/{package}-[0-9]*.json")).read_text())["version"]


@contextlib.contextmanager
def serving(command, variables, health_url, log):
    with open(log, "w") as output:
        process = subprocess.Popen(
            ["nice", *map(str, command)],
            cwd=log.parent,
            env=variables,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not answers(health_url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start; see {log}")
            time.sleep(0.5)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(url):
    try:
        DIRECT.open(url, timeout=5).close()
    except OSError:
        return False
    return True


@contextlib.contextmanager
def ollama(folder):
    host, program = f"127.0.0.1:{free_port()}", folder / "ollama/bin/ollama"
    variables = environment(folder, OLLAMA_HOST=host, OLLAMA_NO_CLOUD="1", OLLAMA_MODELS=str(folder / "store"))
    with serving([program, "serve"], variables, f"http://{host}/", folder / "ollama.log"):
        shutil.copy(HERE / "Modelfile", folder)
        subprocess.run([program, "create", MODEL], cwd=folder, env=variables, check=True, capture_output=True)
        other_prompt = json.dumps({"model": MODEL, "prompt": "x", "raw": True, "options": {"num_predict": 1}}).encode()

        def forget():
            with DIRECT.open(f"http://{host}/api/generate", other_prompt, timeout=300) as reply:
                reply.read()

        yield Server("Ollama", conda_version(folder, "ollama"), f"http://{host}/v1", forget)


def gguf(folder):
    """The weights as Ollama converts them, which spares installing PyTorch for llama.cpp's converter."""
    quantized = folder / "model.gguf"
    if not quantized.exists():
        with ollama(folder):
            weights = max((folder / "store/blobs").iterdir(), key=lambda blob: blob.stat().st_size)
        command = [folder / "llama.cpp/bin/llama-quantize", weights, quantized, "Q8_0", "1"]
        subprocess.run(command, check=True, capture_output=True)
    return quantized


@contextlib.contextmanager
def llama_server(folder):
    port = free_port()
    command = [
        *(folder / "llama.cpp/bin/llama-server", "--model", gguf(folder), "--alias", MODEL),
        *("--host", "127.0.0.1", "--port", port, "--offline", "--no-ui", "--threads", 1, "--parallel", 1),
        *("--chat-template-file", HERE / "template.jinja", "--ctx-size", 2048, "--n-predict", 80),
        *("--top-k", 1, "--no-cache-prompt"),  # For repeatable text.
    ]
    with serving(command, environment(folder), f"http://127.0.0.1:{port}/health", folder / "llama-server.log"):
        yield Server("llama-server", f"b{conda_version(folder, 'llama.cpp')}", f"http://127.0.0.1:{port}/v1")


@contextlib.contextmanager
def litellm(folder):
    """The proxy translates Responses to Chat, for an Ollama behind it."""
    port = free_port()
    with ollama(folder) as behind:
        route = {"model": f"openai/{MODEL}", "api_base": behind.url, "api_key": KEY, "use_chat_completions_api": True}
        config = {
            "model_list": [{"model_name": MODEL, "litellm_params": route}],
            "general_settings": {"master_key": KEY},
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
        }
        (folder / "litellm.yaml").write_text(json.dumps(config))
        offline = {f"LITELLM_LOCAL_{table}": "True" for table in LITELLM_TABLES}
        variables = environment(
            folder, **offline, LITELLM_MODE="PRODUCTION", DISABLE_ADMIN_UI="True", HF_HUB_OFFLINE="1"
        )
        command = [folder / "litellm/bin/litellm", "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port]
        with serving(command, variables, f"http://127.0.0.1:{port}/health/liveliness", folder / "litellm.log"):
            installed = next(folder.glob("litellm/lib/*/site-packages/litellm-*.dist-info"))
            yield Server("LiteLLM", installed.stem.partition("-")[2], f"http://127.0.0.1:{port}/v1", behind.forget)


SERVERS = {"ollama": ollama, "llama-server": llama_server, "litellm": litellm}
