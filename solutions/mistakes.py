"""What a learner is told about the mistakes that several exercises share.

Those with `raises` are recognised by their exception, in any function of any exercise.
"""

from grader import Mistake

_BY_EXCEPTION = [
    Mistake(
        "gpu-assumed",
        raises=r"Torch not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|CUDA is named outright"
        r"|Cannot get CUDA generator",
        says="""Your code asks for CUDA by name, so it stops on any machine without an NVIDIA GPU.
        The tensors that you are given already know where they live: look at their `.device`.""",
    ),
    Mistake(
        "device-mismatch",
        raises=r"Expected all tensors to be on the same device",
        says="""Two tensors on different devices met in one operation. A new tensor is made on the
        CPU unless you say otherwise, and `.to(device)` returns a copy instead of moving a tensor.
        Look at where each tensor on this line was made.""",
    ),
    Mistake(
        "numpy-without-cpu",
        raises=r"can't convert \S+ device type tensor to numpy",
        says="""A tensor on an accelerator was handed to NumPy, which can only see the CPU's memory.
        Matplotlib and scikit-learn do this too. Look at where the tensor should come back to the
        CPU.""",
    ),
    Mistake(
        "dtype-mismatch",
        raises=r"(?i)^RuntimeError: .*(same dtype|scalar type|found dtype).*(double|float64)",
        says="""A float64 tensor met a float32 one in an operation that wants both alike. torch
        makes float32 unless told otherwise, and NumPy makes float64. Look at which dtype your own
        tensors get, and which the arguments have.""",
    ),
    Mistake(
        "update-tracked",
        raises=r"leaf Variable that requires grad is being used in an in-place",
        says="""A parameter was changed in place while autograd was recording. torch refuses,
        because the update would become part of the next gradient. Look at how to switch recording
        off for those lines.""",
    ),
    Mistake(
        "non-leaf-parameter",
        raises=r"can't optimize a non-leaf Tensor",
        says="""One of your parameters is the result of an operation on another tensor, so autograd
        passes its gradient on instead of keeping it in `.grad`. Scaling, reshaping and `.to(...)`
        all count. Look at what happens to the tensor after gradients are switched on.""",
    ),
    Mistake(
        "shape-as-function",
        raises=r"'torch\.Size' object is not callable",
        says="""`.shape` was called like a function. It only reports the sizes of a tensor; giving a
        tensor another shape takes a method with a similar name.""",
    ),
    Mistake(
        "builtin-shadowed",
        raises=r"^UnboundLocalError: .* variable '(max|min|sum|abs|len|tuple|list|range|zip)'"
        r"|hides Python's function",
        says="""A name such as `max`, `min` or `sum` is used both for a variable of yours and for
        Python's function. The variable hides the function, so the call fails. Look for the
        assignment, and give that variable a name of its own.""",
    ),
    Mistake(
        "stale-name",
        raises=r"^NameError: name '(?!(torch|nn|np|F|plt|math|random|copy|optim|os|Path|Tensor"
        r"|Dataset|DataLoader|TensorDataset|OrderedDict)')\w+' is not defined$",
        says="""Your code uses a name that nothing in the file defines. In a notebook, a name lives
        on after its cell was edited or deleted, so the code can seem to work. Restart the kernel
        and run everything from the top, and check whether an argument was meant.""",
    ),
]

_LOSSES = {
    "broadcast-target": """Every prediction is compared with every target, not just with its own.
        When a column of shape (N, 1) meets a flat tensor of shape (N,), broadcasting silently makes
        an (N, N) table. Print both shapes just before they meet.""",
    "sum-not-mean": """Your result is the total over the examples where their average is asked for,
        so it grows with the amount of data. Look at how the errors are reduced to one number.""",
    "half-factor": """Your loss is exactly half of what it should be. Some textbooks halve the
        squared error to tidy up its derivative, but this task asks for the plain one.""",
    "root-taken": """Your loss is the square root of the mean squared error. That is a different
        measure, the RMSE, with different gradients. Look at what happens after the averaging.""",
    "root-of-sum": """You take the root of the summed squares and then divide, as a norm would. The
        mean squared error has no root in it.""",
    "square-of-mean": """The errors are averaged first and squared afterwards, so that an error of
        +1 and one of -1 cancel. Look at the order of the two operations.""",
    "not-squared": """Your loss grows in step with the errors, where it should grow with their
        square. Look at what happens to each error before the errors are combined.""",
    "abs-missing": """Errors above and below the target cancel out in your result, so a poor model
        can look perfect. Each error should count by its size alone, whatever its sign.""",
    "loss-off-graph": """The loss has lost its link to the parameters, so `backward` has nothing to
        follow. `.item()`, `.detach()`, NumPy, `no_grad` and wrapping a result in
        `torch.tensor(...)` all cut that link. Look for one of them between the parameters and the
        loss.""",
    "grad-flag-forced": """`backward` runs, but no gradient reaches the inputs. Setting
        `requires_grad` on the loss itself only silences the error: it starts a new graph that holds
        nothing else. Look for the earlier place where the graph was cut.""",
    "loss-class-called": """Tensors were passed to a loss class such as `nn.MSELoss`. The class
        takes settings and builds a loss function; it is that function which takes the tensors.""",
    "loss-reads-global": """The result does not depend on the target that was passed in. The
        function seems to read a variable from outside instead, which works only on your own
        example. Compare the names in its body with its parameters.""",
}

_STEPS = {
    "zero-grad-missing": """From the second step on, your updates follow the sum of all the
        gradients so far. Each `backward` adds to `.grad` instead of replacing it. Look at where the
        gradients are cleared, and whether that call really runs.""",
    "closure-no-reset": """Gradients pile up within one epoch. The closure runs more than once
        there, up to 20 times with LBFGS, and each `backward` adds to `.grad`. Look at whether every
        call of the closure starts from cleared gradients.""",
    "grads-never-cleared": """The step is right, but the gradient is still there afterwards. The
        next `backward` adds to it, so the second step would follow both. Look at what should happen
        to `.grad` once it has been used.""",
    "one-grad-cleared": """One parameter follows its own gradient, while the other follows the sum
        of all its gradients so far. Each parameter has a `.grad` of its own, and each needs
        clearing.""",
    "cleared-before-step": """The gradients are computed, but cleared again before the update reads
        them, so nothing moves. Look at the order of clearing, `backward` and the step.""",
    "clears-missing-grad": """Your code clears a gradient that does not exist yet. `.grad` is None
        until the first `backward`, and None has no methods. Look at when you clear, or check
        first.""",
    "backward-missing": """No gradient is ever computed, so there is nothing for the update to
        follow. Computing a loss only records how it was made; look at which call turns that into
        gradients.""",
    "step-missing": """Gradients are computed, but the parameters never change. `backward` only
        fills in `.grad`; something else has to use it. Look at what follows it, and whether that
        call really runs.""",
    "step-outside-loop": """The parameters move once where they should move on every pass of the
        loop. Look at how far the update is indented.""",
    "optimizer-on-other-model": """The optimizer steps, but it holds other tensors than the ones
        that make the predictions. It keeps the very objects that it was given, so a model that is
        copied or rebuilt later is not trained. Look at what it was made from.""",
    "forward-outside-loop": """One prediction is used for several steps. `backward` frees the graph
        that it walks, and an old prediction knows nothing of the new parameters. Look at which
        lines are inside the loop.""",
    "wrong-sign": """Your steps have the right size but go uphill. The gradient points to where the
        loss grows fastest; look at the sign of the update.""",
    "bias-not-updated": """The weight moves, but the bias stays where it started. Look at which
        parameters the update covers.""",
    "value-for-gradient": """Each step shrinks the parameters towards zero, whatever the data says.
        The update uses a parameter's own value where its gradient belongs.""",
    "subtracts-new-value": """After the update, a parameter holds only the size of the step; its old
        value is gone. `a -= b` already means `a = a - b`, so look at what stands on the right.""",
    "divided-twice": """Your steps point the right way, but are too short by a factor of the batch
        size. The gradient of a mean is an average already; look for a second division.""",
    "update-rebinds": """The update makes a new tensor and gives it the old name, so the parameter
        that autograd tracks is left behind. `p = p - step` binds a name; it does not change a
        tensor. Look at how to change a tensor in place.""",
    "lr-ignored": """The step has the same size whatever learning rate is passed in. Look for a
        fixed number where the argument belongs.""",
    "settings-replaced": """The run follows other settings than the task gives, such as another
        optimizer, added momentum or a fixed number of epochs. Compare each setting with the task
        and with the function's arguments.""",
    "history-holds-graph": """The losses that you keep are tensors that still carry their graph.
        That holds on to memory, and NumPy and matplotlib refuse them. Keep just the number.""",
    "loss-after-step": """Your steps are right, but each loss is measured after the update, so the
        history is one step ahead. The task asks for the loss that the step was computed from.""",
}

_EVALUATION = {
    "eval-builds-graph": """Autograd is still recording while you evaluate, so the result drags a
        graph along. Evaluation mode does not switch recording off; `torch.no_grad` and
        `torch.inference_mode` do.""",
    "eval-mode-missing": """The model is evaluated while still in training mode. Layers such as
        dropout then stay random, and two calls disagree. Look at where the mode is switched, and on
        which model.""",
    "stuck-in-eval": """The model trains while it is in evaluation mode, so layers such as dropout
        do nothing. A mode stays until it is switched again; look at where training mode is set.""",
    "eval-updates-weights": """The parameters change during evaluation, so the model learns from the
        rows that are meant to test it. Evaluation needs a forward pass and nothing else.""",
    "eval-leaks-gradient": """Evaluation calls `backward`, which leaves a gradient from held-out
        rows in `.grad`. A later step can pick it up. Evaluation needs a forward pass and nothing
        else.""",
    "wrong-split-scored": """The score does not depend on the held-out rows; it is taken on the rows
        that the model trains on. That hides overfitting. Look at which data is scored.""",
    "targets-as-input": """The model is given the targets instead of the inputs. Look at the
        arguments of the call that makes the predictions.""",
    "signed-denominator": """Your accuracy is right only while every target is positive. Dividing by
        a negative target makes its error count as a gain. Look at what each error is divided
        by.""",
    "classifier-metric": """Your accuracy counts exact matches, as for a classifier. A regression is
        almost never exactly right, so even a close fit scores zero. Look at the task's formula.""",
}

_TENSORS = {
    "input-modified": """Your function changes a tensor that it was given, so the caller's data is
        different afterwards. Operators such as `-=` and methods that end in `_` work in place, also
        through a view.""",
    "bare-squeeze": """`squeeze()` without an axis removes every axis of size 1, so a batch of one
        even loses its batch axis. Compare the shape that you return with the task.""",
    "view-for-transpose": """The shape is right, but the numbers are in the wrong places. `view` and
        `reshape` keep the order of the elements and only cut them into new rows; they do not swap
        axes.""",
}

MISTAKES = _BY_EXCEPTION + [
    Mistake(id, says=says) for id, says in (_LOSSES | _STEPS | _EVALUATION | _TENSORS).items()
]
