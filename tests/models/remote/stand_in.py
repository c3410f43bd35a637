"""A local server that speaks the formats of llama.cpp, Ollama and vLLM, and can be made to fail.

It has SmolLM2's tokenizer and no model: whatever the prompt, it writes `script`.
"""

import json
import math
import re
import select
import threading
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from tests.servers import model_folder

END = "<|im_end|>"
CHOSEN = math.log(0.5)
ALTERNATIVES = [END, *(f" other{i}" for i in range(60))]
STALL, DROP = object(), object()


@cache
def tokenizer():
    return Tokenizer.from_file(str(model_folder() / "tokenizer.json"))


def encode(text):
    return tokenizer().encode(text).ids


def decode(ids):
    return tokenizer().decode(ids, skip_special_tokens=False)


@dataclass
class Token:
    id: int
    text: str  # what the reply gains: nothing until a character is whole
    logprob: float | None
    top: list[tuple[str, float | None]] | None


@dataclass
class Reply:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def complaint(status, message, **headers):
    return Reply(status, {"error": {"message": message, "code": status}}, headers)


class StandIn:
    """`dialect` is llamacpp, ollama, vllm, or plain: OpenAI's completions and nothing more."""

    def __init__(self, dialect):
        self.dialect = dialect
        self.backend = dialect if dialect in ("llamacpp", "ollama") else "openai"
        self.models = ["tiny"]
        self.script = "\n    return sum(numbers) / len(numbers)\n"
        self.window = 512
        self.most_logprobs = 20 if dialect == "vllm" else 5
        self.has_chat_template = True
        self.base = "/v1"  # of OpenAI's API
        self.refuses_in_stream = dialect == "vllm"  # with status 200, as recent versions do
        self.frame = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
        self.metadata = {}  # of Ollama's GGUF file
        self.obeys = set()  # ways to make llama.cpp write a token: grammar, logit_bias
        self.key = None
        self.prompt_tokens = None  # reported in place of the true count
        self.spoil = lambda token, body: None  # may change each token before it is sent
        self.edit = lambda chunks: chunks  # may change a stream; also takes STALL, DROP and bytes
        self.refusals = []  # replies to the next completions
        self.routes = {}  # path: a reply in place of the usual one
        self.requests = []
        self.stalled = threading.Event()
        self.hung_up = threading.Event()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def completions(self):
        return [body for _, body in self.requests if body and body.get("stream")]

    def answer(self, path, body):
        """A Reply, or the chunks of a stream."""
        if path in self.routes:
            return self.routes[path]
        if body and body.get("stream") and self.refusals:
            return self.refusals.pop(0)
        dialect = {"llamacpp": self._llamacpp, "ollama": self._ollama}.get(self.dialect)
        reply = (dialect or self._openai)(path, body)
        if reply is None:
            return Reply(404, {"detail": "Not Found"})
        return self.edit(reply) if isinstance(reply, list) else Reply(200, reply)

    def _tokens(self, ids, count, body):
        stream, tokens = DecodeStream(skip_special_tokens=False), []
        for id in ids:
            text = stream.step(tokenizer(), id) or ""
            others = [name for name in ALTERNATIVES if name != text][: count - 1]
            top = [(name, math.log(0.2) - rank) for rank, name in enumerate(others)]
            tokens.append(Token(id, text, CHOSEN, [(text, CHOSEN), *top]))
            self.spoil(tokens[-1], body)
        return tokens

    def _written(self, limit, count, body):
        tokens = self._tokens(encode(self.script + END)[:limit], count, body)
        return tokens, tokens[-1].text == END

    def _count(self, prompt):
        return self.prompt_tokens or len(encode(prompt) if isinstance(prompt, str) else prompt)

    def _chat(self, messages):
        return self.frame.format(messages[-1]["content"])

    def _llamacpp(self, path, body):
        match path:
            case "/v1/models":
                return {"data": [{"id": name, "owned_by": "llamacpp"} for name in self.models]}
            case "/props":
                return {"default_generation_settings": {"n_ctx": self.window}}
            case "/apply-template":
                return {"prompt": self._chat(body["messages"])}
            case "/tokenize":
                return {
                    "tokens": [{"id": i, "piece": decode([i])} for i in encode(body["content"])]
                }
            case "/completion":
                tokens, ended = self._written(body["n_predict"], body["n_probs"], body)
                if forced := self._forced(body):
                    tokens, ended = self._tokens(forced, body["n_probs"], body), False
                common = {"tokens_evaluated": self._count(body["prompt"]), "stop": False}
                chunks = [
                    common
                    | {"content": token.text.removesuffix(END)}
                    | (
                        {"completion_probabilities": [_entry(token) | {"id": token.id}]}
                        if token.top
                        else {}
                    )
                    for token in tokens
                ]
                if not body.get("stream"):
                    return chunks[0]
                last = {"content": "", "stop": True, "stop_type": "eos" if ended else "limit"}
                return [*chunks, common | last]

    def _forced(self, body):
        if "grammar" in body and "grammar" in self.obeys:
            return [int(id) for id in re.findall(r"\(<\[(\d+)\]>", body["grammar"])]
        biases = body.get("logit_bias", []) if "logit_bias" in self.obeys else []
        return [id for id, bias in biases if bias > 0]

    def _ollama(self, path, body):
        match path:
            case "/api/tags" | "/api/ps":
                return {"models": [{"name": n, "context_length": self.window} for n in self.models]}
            case "/api/show":
                return {"capabilities": ["completion"], "model_info": self.metadata}
            case "/api/chat":
                return {"_debug_info": {"rendered_template": self._chat(body["messages"])}}
            case "/api/generate" if "prompt" not in body:
                return {"done": True, "done_reason": "load"}
            case "/api/generate":
                limit = body["options"]["num_predict"]
                tokens, ended = self._written(limit, body["top_logprobs"], body)
                chunks = [
                    {"response": token.text, "done": False}
                    | ({"logprobs": [_entry(token)]} if token.top else {})
                    for token in tokens[: len(tokens) - ended]
                ]
                last = {"done": True, "done_reason": "stop" if ended else "length"}
                return [*chunks, last | {"prompt_eval_count": self._count(body["prompt"])}]

    def _openai(self, path, body):
        vllm = self.dialect == "vllm"
        match path.replace(self.base, "API", 1):
            case "API/models":
                card = {"owned_by": "vllm", "max_model_len": self.window} if vllm else {}
                return {"object": "list", "data": [{"id": name} | card for name in self.models]}
            case "/tokenize" if vllm and (self.has_chat_template or "prompt" in body):
                ids = encode(body["prompt"] if "prompt" in body else self._chat(body["messages"]))
                return {"count": len(ids), "max_model_len": self.window, "tokens": ids}
            case "/detokenize" if vllm:
                return {"prompt": decode(body["tokens"])}
            case "API/completions":
                return self._completion(body)

    def refuse_logprobs(self, body):
        asked = body.get("logprobs", 0) if self.backend == "openai" else 0
        if asked <= self.most_logprobs:
            return None
        limit = f", which is greater than max allowed: {self.most_logprobs}"
        detail = limit if self.dialect == "vllm" else ""
        refusal = complaint(400, f"Requested sample logprobs of {asked}{detail}")
        in_stream = self.refuses_in_stream and body.get("stream")
        return [refusal.body, b"data: [DONE]\n\n"] if in_stream else refusal

    def _completion(self, body):
        tokens, ended = self._written(body["max_tokens"], body["logprobs"], body)
        reason = "stop" if ended else "length"
        usage = {"prompt_tokens": self._count(body["prompt"]), "completion_tokens": len(tokens)}
        if not body.get("stream"):
            if body.get("echo") and self.dialect == "vllm":
                tokens = self._tokens(encode(body["prompt"]), body["logprobs"], body) + tokens
                tokens[0].logprob = tokens[0].top = None
            return {"choices": [_choice(tokens, reason)], "usage": usage}
        always = {"usage": usage} if body["stream_options"].get("continuous_usage_stats") else {}
        chunks = [
            {"choices": [_choice([token], reason if token is tokens[-1] else None)]} | always
            for token in tokens
        ]
        return [*chunks, {"choices": [], "usage": usage}, b"data: [DONE]\n\n"]


def _entry(token):
    top = [{"token": name, "logprob": logprob} for name, logprob in token.top]
    return {"token": token.text, "logprob": token.logprob, "top_logprobs": top}


def _choice(tokens, reason):
    logprobs = {
        "tokens": [token.text for token in tokens],
        "token_logprobs": [token.logprob for token in tokens],
        "top_logprobs": [token.top and dict(token.top) for token in tokens],
    }
    return {
        "index": 0,
        "text": "".join(token.text for token in tokens).removesuffix(END),
        "logprobs": logprobs if any(token.top for token in tokens) else None,
        "finish_reason": reason,
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.server.stand_in.hung_up.set()

    def do_GET(self):
        server = self.server.stand_in
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, body = self.path.partition("?")[0], json.loads(sent) if sent else None
        server.requests.append((path, body))
        authorization = self.headers.get("Authorization")
        if server.key and authorization != server.key:
            reply = complaint(401, f"{authorization} is not valid")
        else:
            reply = server.refuse_logprobs(body or {}) or server.answer(path, body)
        if isinstance(reply, Reply):
            self._send(reply)
        else:
            self._stream(reply)

    do_POST = do_GET

    def _send(self, reply):
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, chunks):
        server = self.server.stand_in
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            if chunk is STALL:
                self._stall()
            if chunk is STALL or chunk is DROP:
                self.close_connection = True
                return
            if not isinstance(chunk, bytes):
                text = json.dumps(chunk, ensure_ascii=False)
                chunk = (
                    f"{text}\n" if server.dialect == "ollama" else f"data: {text}\n\n"
                ).encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _stall(self):
        """Sends only keep-alive comments until the client hangs up."""
        server = self.server.stand_in
        server.stalled.set()
        while not server._closing.is_set():
            if select.select([self.connection], [], [], 0.05)[0]:
                server.hung_up.set()
                return
            self.wfile.write(b"3\r\n:\n\n\r\n")
