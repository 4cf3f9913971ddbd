"""The simulated device. A backend cannot be unregistered, so one child runs every snippet."""

import json
import re
import subprocess
import sys

import pytest
from torch.utils import backend_registration

from grader.worker.simulated import SimulationLimit, activate, is_limit

CHILD = """
import copy, io, json, pickle, sys, warnings
import numpy as np, torch, torch.nn.functional as F
from matplotlib.figure import Figure
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from grader.worker.simulated import activate, is_limit

def train(model, optimizer, x, y):
    def closure():
        optimizer.zero_grad()
        loss = F.mse_loss(model(x), y)
        loss.backward()
        return loss
    return [optimizer.step(closure).item() for _ in range(4)]

def reload(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, **options)

def plain(value, device):
    if isinstance(value, torch.Tensor):
        return [value.tolist(), str(value.dtype), value.requires_grad, value.device == device]
    if isinstance(value, dict):
        value = list(value.items())
    return [plain(v, device) for v in value] if isinstance(value, list | tuple) else value

def outcome(snippet, d):
    torch.manual_seed(0)
    x, y, net = torch.randn(6, 3).to(d), torch.randn(6, 1).to(d), nn.Linear(3, 1).to(d)
    scope = globals() | locals()
    *statements, last = snippet.split("; ")
    try:
        exec("\\n".join(statements), scope)
        return {"value": plain(eval(last, scope), d)}
    except BaseException as error:
        return {"error": f"{type(error).__name__}: {error}", "limit": is_limit(error)}

torch.set_num_threads(1)
snippets = json.load(sys.stdin)
on_cpu = [outcome(snippet, torch.device("cpu")) for snippet in snippets]
device = activate()
on_sim = [outcome(snippet, device) for snippet in snippets]
json.dump(dict(zip(snippets, zip(on_cpu, on_sim))), sys.stdout, default=repr)
"""

OPTIMIZERS = ["SGD", "Adagrad", "Adam", "Adamax", "ASGD", "LBFGS", "RMSprop", "Rprop", "AdamW"]

# d is the device; x (6, 3), y (6, 1) and net, a Linear(3, 1), are on it.
AS_ON_CPU = [
    "torch.zeros(2, device=d), torch.tensor([[1, 2]], device=d), torch.eye(2, device=str(d))",
    "torch.as_tensor(np.ones(2), device=d), torch.tensor(2.5, device=d.type)",
    "torch.randperm(9, device=d), torch.randn(20, device=d), torch.randint(9, (3,), device=d)",
    "torch.arange(4, device=d), torch.linspace(0, 1, 3, device=d), torch.empty(0, device=d)",
    "torch.normal(0, 0.01, (2, 1), device=d, requires_grad=True), torch.rand_like(x)",
    "x.new_ones(2), x.new_tensor([1]), x.new([2]), torch.full_like(x, 3), torch.ones(1).to(x)",
    "torch.ones_like(x, device='cpu').numpy().tolist(), torch.zeros_like(x.cpu(), device=d)",
    "g = torch.Generator(d).manual_seed(3); "
    "[torch.rand(2, device=d, generator=h) for h in (copy.deepcopy(g), g.clone_state(), g)]",
    "x.untyped_storage().new().nbytes(), x.untyped_storage().clone().tolist()",
    "with torch.device(d): z = torch.randn(2); z",
    "g = torch.Generator(device=d).manual_seed(3); "
    "torch.randperm(7, generator=g, device=d), g.device == d, isinstance(g, torch.Generator)",
    "g = torch.Generator().manual_seed(3); x[torch.randperm(6, generator=g)]",
    "x.sum().item(), float(y[0]), bool(x.any()), int(x.argmax()), f'{x.sum():.3f}', len(x)",
    "x.cpu().numpy().tolist(), x.numpy(force=True).tolist()",
    "x.to('cpu', non_blocking=True).to(d, non_blocking=True)",
    "(x.cpu() if x.is_cuda else x).numpy().tolist()",
    "type(x) is torch.Tensor, type(net.weight) is nn.Parameter, x.to(d) is x",
    "x % 2, 2 - x, 2**x, x // 2, 1 / x, (x > 0) & True, torch.where(x > 0, x, 0), x.long() * 0.5",
    "x.double() @ x.T.double(), x.std(0), x.max(1), x.sort(), x.unique(), x.nonzero()",
    "torch.linalg.lstsq(x, y, driver='gels').solution, torch.linalg.pinv(x), (x * 1j).conj().imag",
    "x[1].zero_(); x.T[0] += 1; x.view(-1)[-1] = 7; x.data.mul_(2); x",
    "x[2].data_ptr() - x.data_ptr(), x[2].untyped_storage().data_ptr() == x.data_ptr(), "
    "x.clone().data_ptr() == x.data_ptr(), x[2]._base is x, x.add_(1) is x, x._version",
    "out = x.new_empty(0); torch.add(x, 1, out=out); x.t_(); out, x, y.resize_(2, 2)",
    "x[[0, 2]], x[torch.tensor([1])], x[np.array([3])], x[x > 0], x[(y > 0).cpu()[:, 0]]",
    "x[torch.tensor([0, 1])] = 5.0; x[2] = torch.ones(3); x[x < 0] = 0; x",
    "x * torch.tensor(2.0), torch.tensor(2.0) - x, torch.tensor([x.sum(), x.min()]).tolist()",
    "b = torch.tensor(1.0, requires_grad=True); (x * b).sum().backward(); b.grad.item()",
    "w = torch.ones(3, requires_grad=True); (x @ w.to(d)).sum().backward(); w.grad.tolist()",
    "x.requires_grad_(); (g,) = torch.autograd.grad(x.abs().pow(3).sum(), x, create_graph=True); "
    "g.sum().backward(); g, x.grad",
    "net(x).sum().backward(); w = net.weight; w.data = w.data - w.grad; w.data -= 1; w, net(x)",
    "m = nn.Linear(3, 1); o = torch.optim.SGD(m.parameters(), 0.1); train(m.to(d), o, x, y)",
    "m = nn.Linear(3, 1); m(x.cpu()).sum().backward(); m.to(d, torch.float64).weight.grad",
    "net.cpu()(x.cpu()).tolist()",
    "twin = copy.deepcopy(net); nn.init.normal_(net.weight); twin(x), net(x)",
    "m = nn.Linear(3, 1); m.load_state_dict(net.state_dict()); m.weight.tolist()",
    "reload(net.state_dict(), weights_only=True), reload(x[1:].T), reload(net.weight)",
    "reload(x, map_location='cpu').numpy().tolist(), reload(x.cpu(), map_location=d)",
    "reload(net, weights_only=False)(x), pickle.loads(pickle.dumps(x))",
    "with torch.inference_mode(): z = net(x).add_(1)[0], x[0], x.mul_(2); z",
    "m = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 1)).to(d); "
    "train(m, torch.optim.SGD(m.parameters(), 0.1, 0.9), x, y), m.state_dict(), m.eval()(x)",
    "F.dropout(x, 0.5), F.layer_norm(x, (3,)), F.cross_entropy(x, x.argmin(1))",
    "m = nn.Conv1d(6, 1, 2).to(d); F.max_pool1d(m(x), 2).sum().backward(); m.weight.grad",
    "net(x).sum().backward(); nn.utils.clip_grad_norm_(net.parameters(), 0.1), net.bias.grad",
    "list(DataLoader(TensorDataset(x, y), batch_size=4, shuffle=True))",
    "[b.to(d) for b in DataLoader(x.cpu(), batch_size=4, pin_memory=True)]",
    "with torch.random.fork_rng(): a = torch.rand(2, device=d); a, torch.rand(2, device=d)",
    "a, b = [torch.optim.Adam(net.parameters()) for _ in 'ab']; train(net, a, x, y); "
    "b.load_state_dict(reload(a.state_dict(), map_location='cpu')); train(net, b, x, y)",
    *(
        f"train(net, torch.optim.{o}(net.parameters(), lr=0.05), x, y), net.bias"
        for o in OPTIMIZERS
    ),
]

ORDINARY_MISTAKES = [
    "x @ x",
    "x + x.T",
    "x[9]",
    "x[[9]]",
    "x.T.view(-1)",
    "x.item()",
    "net(x.double())",
    "x.long().mean()",
    "x.long().add_(0.5)",
    "net.weight.sub_(1)",
    "net(x).backward()",
    "z = net(x).exp().sum(); z.backward(); z.backward()",
]

MIXED = "RuntimeError: Expected all tensors to be on the same device, "
NUMPY = r"TypeError: can't convert sim:0 device type tensor to numpy\. Use Tensor\.cpu\(\)"
CUDA = "RuntimeError: CUDA is named outright"
REJECTED = {
    "x + torch.ones(3)": MIXED,
    "torch.ones(3) @ x.T": MIXED,
    "nn.Linear(3, 1)(x)": MIXED,
    "F.mse_loss(y, y.cpu())": MIXED,
    "torch.cat([x, x.cpu()])": MIXED,
    "torch.tensor(0.0).add_(x.sum())": MIXED,
    "x.index_select(0, torch.tensor([0]))": MIXED,
    "torch.ones(6, 3).index_put_([torch.tensor([0])], x[0])": MIXED,
    "x.numpy()": NUMPY,
    "np.asarray(x)": NUMPY,
    "Figure().subplots().scatter(y, y)": NUMPY,
    "Figure().subplots().plot([x.sum(), x.sum()])": NUMPY,
    "torch.randperm(3, device=d, generator=torch.Generator())": "Expected a 'sim' device type",
    "x.normal_(generator=torch.manual_seed(1))": "Expected a 'sim' device type",
    "torch.randperm(3, generator=torch.Generator(d))": "Expected a 'cpu' device type",
    "torch.ones(9)[x.argmax(1)]": "RuntimeError: indices should be either on cpu or",
    "x.cuda()": CUDA,
    "net.to('cuda:0')": CUDA,
    "torch.ones(1, device='cuda')": CUDA,
    "torch.tensor([1], device='cuda')": CUDA,
    "torch.Generator('cuda')": CUDA,
}

ANSWERS = {
    "str(d), repr(x.new_ones(1))": ["sim:0", "tensor([1.], device='sim:0')"],
    "torch.cuda.is_available(), torch.cuda.manual_seed_all(0)": [False, None],
    "a = torch.accelerator; a.synchronize(); a.empty_cache(); a.memory_allocated(); "
    "a.is_available(), a.current_accelerator().type, a.device_count()": [True, "sim", 1],
}

BEYOND_THE_SIMULATION = [
    "x.to_sparse().to_dense()",
    "nn.Embedding(9, 2, sparse=True).to(d)(x.argmax(1)).sum().backward()",
    "torch.empty(3, pin_memory=True)",
    "torch.get_device_module(d).memory_allocated()",
]


@pytest.fixture(scope="module")
def outcomes():
    """Each snippet's outcome on the CPU and on the device. The child must exit cleanly."""
    if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
        pytest.skip("this torch cannot simulate a device")
    snippets = [*AS_ON_CPU, *ORDINARY_MISTAKES, *REJECTED, *ANSWERS, *BEYOND_THE_SIMULATION]
    child = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", CHILD],
        input=json.dumps(snippets),
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


@pytest.mark.parametrize("snippet", AS_ON_CPU)
def test_right_code_gives_exactly_the_cpus_results(outcomes, snippet):
    on_cpu, on_sim = outcomes[snippet]
    assert "value" in on_cpu
    assert on_sim == on_cpu


@pytest.mark.parametrize("snippet", ORDINARY_MISTAKES)
def test_an_ordinary_mistake_raises_as_on_the_cpu(outcomes, snippet):
    on_cpu, on_sim = outcomes[snippet]
    assert on_sim == {"error": on_cpu["error"], "limit": False}


@pytest.mark.parametrize("snippet", REJECTED)
def test_a_device_bug_is_rejected(outcomes, snippet):
    _, on_sim = outcomes[snippet]
    assert re.search(REJECTED[snippet], on_sim["error"])
    assert not on_sim["limit"]


@pytest.mark.parametrize("snippet", ANSWERS)
def test_the_device_presents_itself(outcomes, snippet):
    assert outcomes[snippet][1] == {"value": ANSWERS[snippet]}


@pytest.mark.parametrize("snippet", BEYOND_THE_SIMULATION)
def test_a_gap_in_the_simulation_is_not_the_students_fault(outcomes, snippet):
    assert outcomes[snippet][1]["limit"]


def test_a_limit_is_recognised_behind_the_error_it_caused():
    error = ValueError("training failed")
    assert not is_limit(error)
    error.__cause__ = SimulationLimit()
    assert is_limit(error)


def test_a_torch_without_the_hook_is_refused(monkeypatch):
    monkeypatch.delattr(
        backend_registration, "_setup_privateuseone_for_python_backend", raising=False
    )
    with pytest.raises(RuntimeError, match="cannot simulate a device"):
        activate()
