"""Writes a Llama of one layer with random weights, as a GGUF file. It only ever says WORDS."""

import random
import struct

WIDTH, HIDDEN, HEADS, CONTEXT = 32, 64, 2, 8192
WORDS = ["sheep", "cattle", "graze", "walk", "north", "past", "river", "hills", "at", "dawn"]

# The codes of GGUF's value types, and of llama.cpp's kinds of token.
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6
ALIGNMENT = 32

TOKENS = [("<unk>", UNKNOWN), ("<s>", CONTROL), ("</s>", CONTROL)]
TOKENS += [(f"<0x{byte:02X}>", BYTE) for byte in range(256)]
TOKENS += [(f"\N{LOWER ONE EIGHTH BLOCK}{word}", NORMAL) for word in WORDS]


def packed(kind, value):
    if kind == STRING:
        return struct.pack("<Q", len(value.encode())) + value.encode()
    return struct.pack({UINT32: "<I", INT32: "<i", FLOAT32: "<f"}[kind], value)


def setting(name, kind, value):
    if not isinstance(value, list):
        return packed(STRING, name) + packed(UINT32, kind) + packed(kind, value)
    items = b"".join(packed(kind, each) for each in value)
    return packed(STRING, name) + struct.pack("<IIQ", ARRAY, kind, len(value)) + items


def settings():
    return [
        setting("general.architecture", STRING, "llama"),
        setting("llama.block_count", UINT32, 1),
        setting("llama.context_length", UINT32, CONTEXT),
        setting("llama.embedding_length", UINT32, WIDTH),
        setting("llama.feed_forward_length", UINT32, HIDDEN),
        setting("llama.attention.head_count", UINT32, HEADS),
        setting("llama.attention.layer_norm_rms_epsilon", FLOAT32, 1e-5),
        setting("tokenizer.ggml.model", STRING, "llama"),
        setting("tokenizer.ggml.tokens", STRING, [text for text, _ in TOKENS]),
        setting("tokenizer.ggml.scores", FLOAT32, [0.0] * len(TOKENS)),
        setting("tokenizer.ggml.token_type", INT32, [kind for _, kind in TOKENS]),
    ]


def tensors():
    """Each as a list of rows."""
    chance = random.Random(1)

    def noise(rows, columns=WIDTH):
        return [[chance.gauss(0, 0.02) for _ in range(columns)] for _ in range(rows)]

    # Every token's first feature is large, and counts against all but words. So a reply is valid
    # text, and never ends before its max_tokens.
    embedding = [[1.0, *row] for row in noise(len(TOKENS), WIDTH - 1)]
    output = [[0.0 if kind == NORMAL else -10.0, *noise(1, WIDTH - 1)[0]] for _, kind in TOKENS]
    norms = ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm")
    return {
        "token_embd": embedding,
        "output": output,
        **{name: [[1.0] * WIDTH] for name in norms},
        **{f"blk.0.attn_{part}": noise(WIDTH) for part in ("q", "k", "v", "output")},
        "blk.0.ffn_gate": noise(HIDDEN),
        "blk.0.ffn_up": noise(HIDDEN),
        "blk.0.ffn_down": noise(WIDTH, HIDDEN),
    }


def aligned(content):
    return content + bytes(-len(content) % ALIGNMENT)


def write_model(path):
    table, data = [], b""
    for name, rows in tensors().items():
        shape = [len(rows[0])] if len(rows) == 1 else [len(rows[0]), len(rows)]
        place = struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        table.append(packed(STRING, f"{name}.weight") + place)
        data += aligned(b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows))
    counts = struct.pack("<IQQ", 3, len(table), len(settings()))
    path.write_bytes(aligned(b"".join([b"GGUF", counts, *settings(), *table])) + data)
    return path
