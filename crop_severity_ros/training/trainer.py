"""The training loop, with validation, checkpoints and exact resumption."""

import copy
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from crop_severity_ros.networks.serialization import Network
from crop_severity_ros.training.config import TrainingConfig
from crop_severity_ros.training.hardware import select_training_device

_CHECKPOINT_INTERVAL_S = 30
_EMA_INTERVAL_STEPS = 4
_ENCODER_RATE_FACTOR = 0.04
"""For parameters below `encoder`: a pretrained transformer degrades at the learning rate that convolutions need."""
_WARMUP_FRACTION, _DECAY_FRACTION = 0.02, 0.7

Validator = Callable[[nn.Module], dict[str, float]]
"""Returns metrics on held-out data. The weights with the highest `score` are kept."""


class TrainingTask(Protocol):
    def load_batches(self, seed: int, start_step: int, device: torch.device) -> Iterator[list[Tensor]]:
        """Yields the batches from `start_step` on, on `device`. The first part of each is N x H x W x 3 images."""

    def compute_loss(self, network: nn.Module, batch: list[Tensor]) -> Tensor: ...


@dataclass
class TrainingState:
    step: int = 0
    elapsed_seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    """The step, loss and metrics of each validation."""
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def _create_optimizer(network: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = config.learning_rate * (_ENCODER_RATE_FACTOR if name.startswith("encoder.") else 1)
        groups.setdefault((rate, config.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    settings = [{"params": members, "lr": rate, "weight_decay": decay} for (rate, decay), members in groups.items()]
    if config.optimizer == "sgd":
        return torch.optim.SGD(settings, momentum=0.937, nesterov=True)
    return torch.optim.AdamW(settings, betas=(0.9, 0.99), fused=True)


def compute_rate_factor(progress: float) -> float:
    """Linear warm-up, a constant phase and linear decay."""
    return min(0.02 + progress / _WARMUP_FRACTION, 1, 0.01 + (1 - progress) / _DECAY_FRACTION)


class Trainer:
    """Trains `network` on `task`, resuming from `checkpoint_path` if that file exists."""

    def __init__(
        self,
        network: nn.Module,
        task: TrainingTask,
        config: TrainingConfig,
        checkpoint_path: Path,
        validate: Validator | None = None,
    ) -> None:
        self._task, self._config, self._checkpoint_path, self._validate = task, config, checkpoint_path, validate
        self._device = select_training_device()
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        update_average = get_ema_multi_avg_fn(config.ema_decay**_EMA_INTERVAL_STEPS)
        self._ema = AveragedModel(network, multi_avg_fn=update_average, use_buffers=True).eval()
        self._optimizer = _create_optimizer(network, config)
        checkpoint = torch.load(checkpoint_path, "cpu", weights_only=True) if checkpoint_path.exists() else None
        self.state = TrainingState(**checkpoint["state"]) if checkpoint else TrainingState()
        # The factor depends on `state` alone, so the scheduler has no state of its own to save.
        self._scheduler = LambdaLR(self._optimizer, lambda _: compute_rate_factor(self._progress))
        self._components: dict[str, Any] = {"network": network, "ema": self._ema, "optimizer": self._optimizer}
        if checkpoint:
            for name, component in self._components.items():
                component.load_state_dict(checkpoint[name])

    @property
    def _progress(self) -> float:
        return self._config.compute_progress(self.state.step, self.state.elapsed_seconds)

    def _save_checkpoint(self) -> None:
        partial_path = self._checkpoint_path.with_suffix(".partial")
        components = {name: component.state_dict() for name, component in self._components.items()}
        torch.save(components | {"state": asdict(self.state)}, partial_path)
        partial_path.replace(self._checkpoint_path)

    def _run_step(self, batches: Iterator[list[Tensor]]) -> Tensor:
        # Seeding each step makes augmentation and dropout independent of where a run was resumed.
        torch.manual_seed(self._config.seed << 32 | self.state.step)
        self._optimizer.zero_grad()
        loss = self._task.compute_loss(self._network, next(batches))
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), self._config.max_gradient_norm, foreach=True)
        self._optimizer.step()
        self.state.step += 1
        if self.state.step % _EMA_INTERVAL_STEPS == 0:
            self._ema.update_parameters(self._network)
        return loss.detach()

    def _run_validation(self, loss: float) -> None:
        torch.backends.cudnn.benchmark = False  # It would tune kernels again for each image size.
        metrics = self._validate(self._ema.module) if self._validate else {"score": float(self.state.step)}
        torch.backends.cudnn.benchmark = True
        if all(metrics["score"] >= record["score"] for record in self.state.history):
            self.state.best_weights = copy.deepcopy(self._ema.module.state_dict())
        self.state.history.append({"step": self.state.step, "loss": loss} | metrics)
        if self._validate:
            self._checkpoint_path.with_suffix(".metrics.json").write_text(json.dumps(self.state.history, indent=1))

    def run(self) -> None:
        """Trains to the end, and leaves the best averaged weights in the network, on the CPU."""
        self._network.train()
        for module in self._network.modules():
            if self._config.freeze_batch_norm and isinstance(module, nn.BatchNorm2d):
                module.eval()
        torch.backends.cudnn.benchmark = True
        batches = self._task.load_batches(self._config.seed, self.state.step, self._device)
        saved_seconds, start_time = self.state.elapsed_seconds, time.monotonic() - self.state.elapsed_seconds
        with tqdm(total=1, desc="training", bar_format="{l_bar}{bar}| {elapsed}{postfix}", mininterval=2) as bar:
            while self._progress < 1:
                loss = self._run_step(batches)
                self.state.elapsed_seconds = time.monotonic() - start_time
                self._scheduler.step()
                if self._progress >= min((len(self.state.history) + 1) / self._config.validation_count, 1):
                    self._run_validation(loss.item())
                if self._progress >= 1 or self.state.elapsed_seconds - saved_seconds > _CHECKPOINT_INTERVAL_S:
                    self._save_checkpoint()
                    saved_seconds = self.state.elapsed_seconds
                bar.set_postfix_str(f"step {self.state.step}", refresh=False)
                bar.update(self._progress - bar.n)
        self._network.load_state_dict(self.state.best_weights)
        self._network.to("cpu", memory_format=torch.contiguous_format).eval()


def train_network(
    network: Network, task: TrainingTask, config: TrainingConfig, checkpoint: Path, validate: Validator | None = None
) -> tuple[Network, TrainingState]:
    """Returns `network` with the best averaged weights, on the CPU, and the final state."""
    trainer = Trainer(network, task, config, checkpoint, validate)
    trainer.run()
    return network, trainer.state
