"""Where training runs: the device, the precision, and the other processes under `torchrun`."""

import ctypes
import os
import platform
from collections.abc import Mapping
from datetime import timedelta

import torch
from torch import Tensor
from torch import distributed as dist

from euchre_env._util.errors import ConfigError

from .config import Config

# The others wait while the leader evaluates, however slow the opponent. torchrun notices a death.
_PATIENCE = timedelta(days=7)


def placement(name: str, gpus: int, environment: Mapping[str, str]) -> tuple[torch.device, str]:
    """This rank's device, and the backend. NCCL refuses ranks that share a GPU."""
    if name != "cuda":
        return torch.device(name), "gloo"
    rank, ranks = int(environment.get("LOCAL_RANK", 0)), int(environment.get("LOCAL_WORLD_SIZE", 1))
    return torch.device(f"cuda:{rank % gpus}"), "nccl" if ranks <= gpus else "gloo"


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, and faulting them in again slows every update."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


class Hardware:
    def __init__(self, config: Config) -> None:
        has_cuda = torch.cuda.is_available()
        name = config.device if config.device != "auto" else "cuda" if has_cuda else "cpu"
        if name.startswith("cuda") and not has_cuda:
            raise ConfigError(f'device is "{name}", but torch finds no CUDA device; use "cpu"')
        self.device, backend = placement(name, torch.cuda.device_count(), os.environ)
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        if config.precision == "bfloat16" and not _has_bfloat16(self.device):
            raise ConfigError('this hardware has no bfloat16; set precision to "auto" or "float32"')
        narrow = config.precision != "float32" and _has_bfloat16(self.device)
        self.dtype = torch.bfloat16 if narrow else torch.float32
        torch.set_num_threads(config.threads)
        _keep_freed_memory()
        self.rank, self.ranks = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
        if self.ranks > 1:
            dist.init_process_group(backend, timeout=_PATIENCE)

    def total(self, values: Tensor) -> Tensor:
        """The sum over all processes. The argument may be overwritten."""
        if self.ranks == 1:
            return values
        shared = values.to(self.device)
        dist.all_reduce(shared)
        return shared.to(values.device)

    def from_leader(self, value: float) -> float:
        return self.total(
            torch.tensor([value if self.rank == 0 else 0], dtype=torch.float64)
        ).item()

    def any(self, flag: bool) -> bool:
        return bool(self.total(torch.tensor([int(flag)])).item())

    def bytes_from_leader(self, content: bytes) -> bytes:
        """So that only the leader needs the run folder. Torch's own call for this uses pickle."""
        shared = torch.zeros(int(self.from_leader(len(content))), dtype=torch.uint8)
        if self.rank == 0:
            shared.numpy()[:] = memoryview(content)
        return self.total(shared).numpy().tobytes() if len(shared) else b""

    def sum_in_place(self, tensors: list[Tensor], scale: float = 1) -> None:
        """Replace each by its scaled sum over several processes, in one exchange."""
        if self.ranks > 1:
            sums = self.total(torch.cat([tensor.flatten() for tensor in tensors]))
            pieces = sums.split([tensor.numel() for tensor in tensors])
            for tensor, piece in zip(tensors, pieces, strict=True):
                torch.mul(piece.view_as(tensor), scale, out=tensor)

    def average_gradients(self, weights: list[Tensor]) -> None:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        self.sum_in_place(gradients, 1 / self.ranks)

    def close(self) -> None:
        if self.ranks > 1:
            dist.destroy_process_group()
