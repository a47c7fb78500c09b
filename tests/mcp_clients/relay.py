"""Lets a test use the official Python client. See mcp_peers.py for what the lines carry."""

import contextlib
import json
import sys

import anyio
import httpx
import jsonschema
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


def say(value):
    print(json.dumps(value), flush=True)


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def relay(settings):
    async with contextlib.AsyncExitStack() as stack:
        if "url" in settings:
            http = httpx.AsyncClient(headers=settings["headers"], timeout=60, trust_env=False)
            await stack.enter_async_context(http)
            transport = streamable_http_client(settings["url"], http_client=http)
        else:
            transport = stdio_client(StdioServerParameters(**settings["stdio"]))
        read, write, *_ = await stack.enter_async_context(transport)
        session = await stack.enter_async_context(ClientSession(read, write))
        greeting = await session.initialize()
        await session.send_ping()
        tools = [plain(tool) for tool in (await session.list_tools()).tools]
        for tool in tools:
            jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        say(
            {
                "version": greeting.protocolVersion,
                "server": greeting.serverInfo.name,
                "tools": tools,
            }
        )
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            try:
                say(plain(await session.call_tool(**json.loads(line))))
            except McpError as refusal:
                say({"code": refusal.error.code})


anyio.run(relay, json.loads(sys.argv[1]))
