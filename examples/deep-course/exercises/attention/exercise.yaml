title: Causal self-attention
required:
  - SelfAttention(width, heads)
forbidden:
  - names: ["torch.*[Aa]ttention*"]
    reason: Build it from plain tensor operations.
hints:
  - Split the last axis into heads first, and then swap the heads with the time axis.
  - Set the scores of later positions to minus infinity before the softmax.
