"""The model of examples/train_gpt in PyTorch, on weights with GPT-2's names."""

import torch.nn.functional as F
from torch import Tensor

HEADS = {32: 2, 128: 4, 768: 12}  # by the width


def logits_of(weights: dict[str, Tensor], tokens: Tensor) -> Tensor:
    def dense(x: Tensor, name: str) -> Tensor:
        return F.linear(x, weights[name + ".weight"].T, weights[name + ".bias"])

    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], weights[name + ".weight"], weights[name + ".bias"])

    x = F.embedding(tokens, weights["wte.weight"]) + weights["wpe.weight"][: tokens.shape[1]]
    for block in range(sum(name.endswith("ln_1.bias") for name in weights)):
        name = f"h.{block}."
        packed = dense(norm(x, name + "ln_1"), name + "attn.c_attn")
        parts = (
            each.unflatten(2, (HEADS[x.shape[2]], -1)).transpose(1, 2)
            for each in packed.chunk(3, 2)
        )
        gathered = F.scaled_dot_product_attention(*parts, is_causal=True)
        x = x + dense(gathered.transpose(1, 2).flatten(2), name + "attn.c_proj")
        wide = F.gelu(dense(norm(x, name + "ln_2"), name + "mlp.c_fc"), approximate="tanh")
        x = x + dense(wide, name + "mlp.c_proj")
    return F.linear(norm(x, "ln_f"), weights["wte.weight"])
