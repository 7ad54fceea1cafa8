"""Text to unit vectors, through onnxruntime. Needs the `semantic` extra."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from metaygn_daemon.memory.search.presets import ModelFiles, Preset

Vector = NDArray[np.float32]
_CHARACTERS_PER_TOKEN = 12  # generous: it only spares the tokenizer text that would be cut anyway


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)


class Embedder:
    def __init__(self, preset: Preset, size: int, files: ModelFiles) -> None:
        self.preset = preset
        self.wanted_size = size
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        built_in = preset.pooling == "built-in"
        self._output = "sentence_embedding" if built_in else self._session.get_outputs()[0].name
        self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
        self.size = len(self.query("size"))  # a model in a folder may be narrower than its preset
        self.fingerprint = files.fingerprint()
        self.identity = f"{preset.repository} {self.size} {self.fingerprint}"

    def query(self, text: str) -> Vector:
        return self._embed(self.preset.query_prefix + text)

    def document(self, text: str) -> Vector:
        return self._embed(self.preset.document_prefix + text)

    def _embed(self, text: str) -> Vector:
        """One text at a time: nothing is spent on padding, and in int8 a batch would change its members."""
        limit = self.preset.max_tokens
        tokens = self._tokenizer.encode(
            text[: limit * _CHARACTERS_PER_TOKEN], padding=None, truncation=Truncation(limit)
        )
        feed = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([feed[name]], dtype=np.int64) for name in self._inputs}
        vector: Vector = self._session.run([self._output], inputs)[0][0]
        if self.preset.pooling == "mean":
            vector = vector.mean(axis=0)
        if self.preset.centred:
            vector = vector - vector.mean()
        return unit(vector[: self.wanted_size])
