"""A scripted model on loopback that speaks each coding agent's wire format."""

import json
import threading
import uuid
from collections import namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

Call = namedtuple("Call", "name arguments")
Call.__doc__ = "A tool call, under the name by which the client knows the tool."

FINAL_TEXT = "done"


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _anthropic_messages(calls, uid):
    blocks = [
        (
            {"type": "tool_use", "id": f"toolu_{uid}{index}", "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for index, call in enumerate(calls)
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": FINAL_TEXT})]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": "stand-in"}
    events = [{"type": "message_start", "message": {**message, "content": [], "usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    events.append(
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    )
    return "".join(map(_event, [*events, {"type": "message_stop"}]))


def _openai_responses(calls, uid):
    items = []
    for index, call in enumerate(calls):
        # Codex offers mcp__SERVER__TOOL as the function TOOL in the namespace mcp__SERVER.
        namespace, _, name = call.name.rpartition("__")
        item = {"type": "function_call", "call_id": f"call_{uid}{index}", "namespace": namespace or None}
        items.append(item | {"name": name, "arguments": json.dumps(call.arguments)})
    items = items or [
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FINAL_TEXT}]}
    ]
    response = {"id": f"resp_{uid}"}
    events = [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response},
    ]
    return "".join(map(_event, events))


def _openai_chat(calls, uid):
    functions = [{"name": call.name, "arguments": json.dumps(call.arguments)} for call in calls]
    tool_calls = [
        {"index": index, "id": f"call_{uid}{index}", "type": "function", "function": function}
        for index, function in enumerate(functions)
    ]
    delta = {"tool_calls": tool_calls} if calls else {"content": FINAL_TEXT}
    chunk = {"id": f"chat_{uid}", "object": "chat.completion.chunk", "created": 0, "model": "stand-in"}
    choices = [
        {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None},
        {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"},
    ]
    return "".join(_event({**chunk, "choices": [choice]}) for choice in choices) + "data: [DONE]\n\n"


def _gemini(calls, uid):
    parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in calls] or [{"text": FINAL_TEXT}]
    return _event({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]})


# Keyed by how the request's path ends.
WIRE_FORMATS = {
    "/messages": _anthropic_messages,
    "/responses": _openai_responses,
    "/chat/completions": _openai_chat,
    ":streamGenerateContent": _gemini,
}


class Request(str):
    """The text of a request, with its JSON as `body`."""

    body = None


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Script:
    """Hands out one step for each request that offers tools, and keeps the text of those requests."""

    def __init__(self, steps, shell_call):
        self.requests = []
        self.error = None
        self._steps = iter(steps)
        self._shell_call = shell_call
        self._lock = threading.Lock()

    def next_calls(self, body):
        """Return the tool calls that answer a request; with none, the answer is text."""
        if not body.get("tools"):
            return []
        text = Request("\n".join(_strings(body)))
        text.body = body
        with self._lock:
            self.requests.append(text)
            try:
                return self._resolve(next(self._steps, None), text)
            except BaseException as error:  # pytest.fail raises outside Exception.
                # A client retries a broken reply, so end the run and let the test's thread raise this.
                self.error = error
                self._steps = iter(())
                return []

    def _resolve(self, step, text):
        if callable(step):
            step = step(text)
        steps = step if isinstance(step, list) else [step]
        return [self._shell_call(one) if isinstance(one, str) else one for one in steps if one]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        encode = next((encode for end, encode in WIRE_FORMATS.items() if path.endswith(end)), None)
        if encode is None:
            self.send_error(404)
            return
        # Random ids, because a counter would repeat those of a resumed session.
        reply = encode(self.server.script.next_calls(json.loads(body)), uuid.uuid4().hex).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass


@contextmanager
def serve(script):
    """Serve the script on a free loopback port, and yield the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script = script
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
