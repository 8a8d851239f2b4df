"""The papers as MONAI's tutorials would write them: stock layers, eager float32, ``CacheDataset``."""

import time

import torch
from ignite.engine import Events
from monai.data import CacheDataset, DataLoader
from monai.engines import SupervisedTrainer
from monai.networks.blocks import Convolution
from monai.networks.nets import DenseNet121
from monai.transforms import Compose, EnsureTyped, RandAffined, RandFlipd
from torch import nn

from alzoo.networks.concatenated import resnet18

SAMPLE_SHAPES = {
    "yee2021": (1, 121, 145, 121),
    "solano2021": (1, 87, 75, 100),
    "odusami2022": (3, 224, 224),
    "qiu2022": (1, 182, 218, 182),
}
BATCH_SIZES = {"yee2021": 4, "solano2021": 5, "odusami2022": 10, "qiu2022": 4}


class Twins(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.resnet, self.densenet = resnet18(), DenseNet121(2, 3, 1)
        self.densenet.class_layers.out = nn.Identity()
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Linear(1536, 2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(torch.cat([self.resnet(x), self.densenet(x)], 1))


def cognition() -> nn.Module:
    layers = []
    for inputs, outputs, kernel, stride, pool in (
        (1, 20, 7, 2, 3),
        (20, 40, 4, 1, 2),
        (40, 80, 3, 1, 2),
        (80, 160, 3, 1, 2),
    ):
        convolution = nn.Conv3d(inputs, outputs, kernel, stride, bias=False)
        layers += [convolution, nn.MaxPool3d(pool, 2), nn.BatchNorm3d(outputs), nn.LeakyReLU()]
    head = nn.Dropout(), nn.Linear(5760, 100), nn.LeakyReLU(), nn.Dropout(), nn.Linear(100, 2)
    return nn.Sequential(*layers, nn.Flatten(), *head)


def network(name: str) -> nn.Module:
    if name == "qiu2022":
        return cognition()
    if name == "odusami2022":
        return Twins()
    if name == "solano2021":
        densenet = DenseNet121(3, 1, 2, dropout_prob=0.7)
        densenet.features.conv0.stride = (1, 2, 2)
        return densenet
    filters, layers = (
        [1, 8, 8, 16, 16, 32, 32, 32, 32, 32],
        {"norm": ("instance", {"affine": True}), "act": "leakyrelu"},
    )
    blocks = (
        Convolution(3, filters[n], filters[n + 1], strides=stride, dilation=dilation, padding=0, **layers)
        for n, (stride, dilation) in enumerate(zip([2, 1, 1, 2, 1, 1, 1, 1, 1], [1] * 6 + [2, 2, 3], strict=True))
    )
    return nn.Sequential(*blocks, nn.AdaptiveAvgPool3d(1), nn.Conv3d(32, 2, 1), nn.Flatten())


def epoch_seconds(name: str, samples: int, epochs: int) -> list[float]:
    """The inputs are random and already in memory: only the epochs are timed."""
    steps = [EnsureTyped("image")]
    if name == "yee2021":
        steps += [
            RandFlipd("image", prob=0.5, spatial_axis=0),
            RandAffined("image", prob=1.0, translate_range=(10, 10, 10), padding_mode="zeros"),
        ]
    if name == "qiu2022":
        steps.append(RandAffined("image", prob=1.0, translate_range=(2, 2, 2), padding_mode="zeros"))
    data = [{"image": torch.rand(SAMPLE_SHAPES[name]), "label": n % 2} for n in range(samples)]
    loader = DataLoader(CacheDataset(data, Compose(steps), progress=False), batch_size=BATCH_SIZES[name], shuffle=True)
    model = network(name)
    parameters = model.parameters()
    optimizer = (
        torch.optim.Adam(parameters)
        if name in ("yee2021", "qiu2022")
        else torch.optim.SGD(parameters, 1e-4, momentum=0.9)
    )
    trainer = SupervisedTrainer("cpu", epochs, loader, model, optimizer, nn.CrossEntropyLoss())
    marks = [time.perf_counter()]
    trainer.add_event_handler(Events.EPOCH_COMPLETED, lambda: marks.append(time.perf_counter()))
    trainer.run()
    return torch.tensor(marks, dtype=torch.float64).diff().tolist()
