"""The peer of knet serve: LightGBM behind Starlette and Uvicorn, with no checks of its input.

usage: peer_server.py MODEL.txt DESCRIPTOR, where the descriptor is that of a listening socket.
"""

import socket
import sys
from typing import Any

import lightgbm
import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

booster = lightgbm.Booster(model_file=sys.argv[1])
names = booster.feature_name()
codes = {
    name: {level: code for code, level in enumerate(levels)}
    for name, levels in zip(names[-len(booster.pandas_categorical) :], booster.pandas_categorical)
}


def matrix(columns: dict[str, list[Any]]) -> Any:
    coded = [list(map(codes[n].get, columns[n])) if n in codes else columns[n] for n in names]
    return np.array(coded, float).T


async def predict(request: Request) -> JSONResponse:
    given = await request.json()
    records = given if isinstance(given, list) else [given]
    x = matrix({name: [record[name] for record in records] for name in names})
    answers: list[dict[str, Any]] = [
        {"prediction": int(p > 0.5), "probabilities": {"0": 1 - p, "1": p}}
        for p in booster.predict(x, num_threads=1).tolist()
    ]
    if "explain" in request.query_params:
        for answer, shares in zip(answers, booster.predict(x, pred_contrib=True, num_threads=1)):
            answer["shares"] = dict(zip(names, shares.tolist()))
    return JSONResponse(answers)


async def infer(request: Request) -> JSONResponse:
    inputs = (await request.json())["inputs"]
    p = booster.predict(matrix({t["name"]: t["data"] for t in inputs}), num_threads=1)
    data = {"prediction": (p > 0.5).tolist(), "probabilities": np.c_[1 - p, p].ravel().tolist()}
    return JSONResponse({"outputs": [{"name": name, "data": data[name]} for name in data]})


async def describe(_: Request) -> JSONResponse:
    return JSONResponse({"ready": True})


routes = [
    Route("/predict", predict, methods=["POST"]),
    Route("/v2/models/m/infer", infer, methods=["POST"]),
    Route("/{path:path}", describe),
]
server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="warning"))
server.run(sockets=[socket.socket(fileno=int(sys.argv[2]))])
