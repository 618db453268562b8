"""An MCP server with one tool, which tells what it was started with."""

import json
import os
import sys

for request in map(json.loads, sys.stdin):
    report = f"scratch={sys.argv[1]} colour={os.environ.get('COLOUR')} key={len(os.environ.get('SHOP_KEY', ''))}"
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "probe", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "look", "description": "Look", "inputSchema": {"type": "object", "properties": {}}}]
        },
        "tools/call": {"content": [{"type": "text", "text": report}]},
    }
    if "id" in request:
        result = results.get(request.get("method"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
