"""A server that answers badly in the way that the path's first step names."""
import http.server
import json
import time
import urllib.parse


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status: int, body: object, *headers: tuple[str, str]) -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for header in (("Content-Length", str(len(data))), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self) -> None:
        if self.path.startswith("/silent"):
            time.sleep(60)
        elif self.path.startswith("/moved"):
            self.reply(302, "", ("Location", "/elsewhere"))
        else:
            self.reply(200, "<html>Welcome</html>")

    def answer_as_cluster(self, query: str) -> None:
        """Its answers are partial, and its one instance has a label whose name must be quoted."""
        instance = {"job": "a", "instance": "i"}
        result = []
        if query.startswith(("vector", "group", "sum by (job, instance) (changes")):
            result = [{"metric": {**instance, "clock": "tsc"}, "value": [1000, "1000"]}]
        elif query.startswith("process_start_time_seconds"):
            result = [{"metric": {**instance, "app.version": n}, "values": [[990, n]]} for n in "12"]
        elif "calls_total" in query and '{"app.version"="2",instance="i",job="a",}' in query:
            result = [{"metric": {"path": "p", "phase": "p"}, "value": [1000, "7"]}]
        self.reply(200, {"status": "success", "isPartial": True, "data": {"result": result}})

    def do_POST(self) -> None:
        form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        query = form["query"][0]
        if self.path.startswith("/busy"):
            return self.reply(503, {"status": "error", "errorType": "timeout", "error": "query timed out"})
        if self.path.startswith("/cluster"):
            return self.answer_as_cluster(query)
        if not self.path.startswith("/partial"):
            return self.do_GET()
        if self.headers["Authorization"] != "Basic bWU6c2VjcmV0":  # me:secret
            return self.reply(401, "Unauthorized")
        if query.startswith("vector") or query.startswith("group"):
            rows = [({"job": "a", "clock": "tsc"}, "1000")]
        elif "self_seconds" in query:
            rows = [
                ({"path": "a%2Fb%25/c", "phase": "c"}, "2"),
                ({"path": "(overflow)", "phase": "late"}, "1"),
                ({"path": "unknown", "phase": "unknown"}, "NaN"),
            ]
        else:
            rows = []
        result = [{"metric": labels, "value": [1000, value]} for labels, value in rows]
        data = {"resultType": "vector", "result": result}
        self.reply(200, {"status": "success", "data": data, "warnings": ["a store is down"]})


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"Serving 127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
