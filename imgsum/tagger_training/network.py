"""The tagger in a form that can be trained."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from imgsum.models.gpu import has_gpu
from imgsum.models.hub import model_files
from imgsum.models.tagger.head import Batch, Head
from imgsum.models.tagger.pieces import Pieces, Splitter
from imgsum.models.tagger.stored import StoredTagger

ENCODER = "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
# The later layers are tuned to guessing masked words, and leaving them out saves a third.
LAYERS = 8
_RANK = 32


class Network(nn.Module):
    def __init__(self, encoder: str = ENCODER, layers: int = LAYERS) -> None:
        super().__init__()
        self._encoder, self._layers, folder = encoder, layers, model_files(encoder).folder
        self.roberta = AutoModel.from_pretrained(
            folder,
            num_hidden_layers=layers,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
            attn_implementation="eager",  # On a CPU, the fused kind trains slowly on short texts.
        ).requires_grad_(False)
        for name, layer in list(self.roberta.named_modules()):
            if isinstance(layer, nn.Linear):
                self.roberta.set_submodule(name, _Adapted(layer))
        self.head = Head(self.roberta.config.hidden_size)
        self.split = Splitter(folder)

    @classmethod
    def of(cls, stored: StoredTagger) -> Self:
        network = cls(stored.encoder, stored.layers)
        network.load_state_dict(stored.tensors, strict=False)
        return network

    def stored(self) -> StoredTagger:
        trained = {name: w for name, w in self.named_parameters() if w.requires_grad}
        measured = {name: row for name, row in self.named_buffers() if ".input_" in name}
        return StoredTagger(self._encoder, self._layers, trained | measured)

    @torch.no_grad()
    def measure_inputs(self, texts: Sequence[Pieces]) -> None:
        """Notes what each linear layer usually reads, so that it can be run in int8."""
        layers = [layer for layer in self.modules() if isinstance(layer, _Adapted)]
        hooks = [layer.register_forward_pre_hook(_Adapted.measure) for layer in layers]
        self(texts)
        for hook in hooks:
            hook.remove()

    def forward(self, texts: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        device = self.roberta.device
        batch = Batch(*(tensor.to(device) for tensor in Batch.of(texts)))
        ids = pad_sequence([torch.tensor(text.ids) for text in texts], True, -1).to(device)
        embedded = self.roberta.embeddings.word_embeddings(ids.clamp_min(0))
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bf16()):
            encoded = self.roberta(
                inputs_embeds=embedded + self.head.hints_of_pieces(batch), attention_mask=ids >= 0
            )
        logits: tuple[Tensor, Tensor] = self.head(encoded.last_hidden_state.float(), batch)
        return logits


class _Adapted(nn.Module):
    """A fixed linear layer, plus a product of two thin matrices that is learned."""

    def __init__(self, fixed: nn.Linear) -> None:
        super().__init__()
        self.fixed = fixed.bfloat16() if _has_bf16() else fixed
        self.down = nn.Parameter(torch.randn(_RANK, fixed.in_features) / fixed.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(fixed.out_features, _RANK))
        self.input_mean: Tensor = nn.Buffer(torch.zeros(fixed.in_features))
        self.input_spread: Tensor = nn.Buffer(torch.ones(fixed.in_features))

    def measure(self, inputs: tuple[Tensor]) -> None:
        self.input_spread, self.input_mean = torch.std_mean(inputs[0].float(), (0, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.fixed.weight.dtype)
        y: Tensor = self.fixed(x) + functional.linear(functional.linear(x, self.down), self.up)
        return y


def _has_bf16() -> bool:
    if has_gpu():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
