"""Networks as their libraries make them, each with a function from it and a device to its loss."""

import timm
import torch
import torch.nn.functional as F
import transformers
from torch import nn


def classifier(name, side, **settings):
    model = timm.create_model(name, num_classes=10, **settings)
    images, labels = torch.randn(4, 3, side, side), torch.randint(10, [4])
    return model, lambda model, device: F.cross_entropy(model(images.to(device)), labels.to(device))


def language_model(kind, length, is_padded=False, **settings):
    model = kind(kind.config_class(**settings))
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    tokens = torch.randint(model.config.vocab_size, [2, length])
    given = {"input_ids": tokens, "labels": tokens}
    if is_padded:
        given["attention_mask"] = (
            torch.arange(length) < torch.tensor([[length], [length - 3]])
        ).long()
    return (
        model,
        lambda model, device: model(**{name: each.to(device) for name, each in given.items()}).loss,
    )


def speech_recogniser(**settings):
    config = transformers.Wav2Vec2Config(apply_spec_augment=False, layerdrop=0, **settings)
    config.update({name: 0.0 for name in config.to_dict() if name.endswith("dropout")})
    sound, labels = torch.randn(2, 6000), torch.randint(1, config.vocab_size, [2, 5])
    labels[1, 3:] = -100
    return (
        transformers.Wav2Vec2ForCTC(config),
        lambda model, device: model(sound.to(device), labels=labels.to(device)).loss,
    )


class UNet(nn.Module):
    def __init__(self, width):
        super().__init__()

        def block(inputs, outputs):
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(2, outputs), nn.SiLU()
            )

        self.down = nn.ModuleList(
            [block(3, width), block(width, 2 * width), block(2 * width, 2 * width)]
        )
        self.up = nn.ModuleList([block(4 * width, 2 * width), block(2 * width, 4)])
        self.widen = nn.ConvTranspose2d(2 * width, width, 2, 2)

    def forward(self, x):
        top = self.down[0](x)
        middle = self.down[1](F.max_pool2d(top, 2))
        bottom = F.interpolate(
            self.down[2](F.avg_pool2d(middle, 2)), scale_factor=2, mode="bilinear"
        )
        return self.up[1](
            torch.cat([top, self.widen(self.up[0](torch.cat([middle, bottom], 1)))], 1)
        )


def u_net(width, side):
    images, labels = torch.randn(2, 3, side, side), torch.randint(4, [2, side, side])
    return UNet(width), lambda model, device: F.cross_entropy(
        model(images.to(device)), labels.to(device)
    )


def recurrent(kind, size):
    x, target = torch.randn(5, 3, size), torch.randn(5, 3, 2 * size)
    return kind(size, size, 2, bidirectional=True), lambda model, device: F.mse_loss(
        model(x.to(device))[0], target.to(device)
    )


TINY = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
SMALL = {
    "resnet": lambda: classifier("test_resnet", 32, zero_init_last=False),
    "efficientnet": lambda: classifier("test_efficientnet", 32),
    "convnext": lambda: classifier("test_convnext", 32),
    "vit": lambda: classifier("test_vit", 32, img_size=32),
    "u-net": lambda: u_net(4, 16),
    "gpt2": lambda: language_model(transformers.GPT2LMHeadModel, 9, **TINY),
    "bert": lambda: language_model(
        transformers.BertForMaskedLM, 9, True, intermediate_size=64, **TINY
    ),
    "llama": lambda: language_model(
        transformers.LlamaForCausalLM, 9, intermediate_size=64, num_key_value_heads=2, **TINY
    ),
    "lstm": lambda: recurrent(nn.LSTM, 6),
    "gru": lambda: recurrent(nn.GRU, 6),
}
NARROW = {"vocab_size": 999, "hidden_size": 256, "num_hidden_layers": 2}
WHOLE = {
    "resnet50": lambda: classifier("resnet50", 64),
    "mobilenetv3": lambda: classifier("mobilenetv3_large_100", 64),
    "efficientnet-b0": lambda: classifier("efficientnet_b0", 64),
    "convnext-tiny": lambda: classifier("convnext_tiny", 64),
    "vit-base": lambda: classifier("vit_base_patch16_224", 64, img_size=64),
    "gpt2-124m": lambda: language_model(transformers.GPT2LMHeadModel, 16),
    "bert-base": lambda: language_model(transformers.BertForMaskedLM, 16, True),
    "swin-tiny": lambda: classifier(
        "swin_tiny_patch4_window7_224", 64, img_size=64, drop_path_rate=0
    ),
    "t5-small": lambda: language_model(
        transformers.T5ForConditionalGeneration, 16, True, dropout_rate=0, decoder_start_token_id=0
    ),
    "mamba": lambda: language_model(transformers.MambaForCausalLM, 16, **NARROW),
    "mixtral": lambda: language_model(
        transformers.MixtralForCausalLM,
        16,
        intermediate_size=256,
        output_router_logits=True,
        **NARROW,
    ),
    "wav2vec2": lambda: speech_recogniser(num_hidden_layers=2),
}
