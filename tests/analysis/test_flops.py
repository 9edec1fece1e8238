import torch
from torch.nn.functional import scaled_dot_product_attention

from focus_mm.analysis.flops import count_step, flop_counter
from focus_mm.engine.loading import load_trained


def test_fused_attention_is_counted_on_a_cpu():
    batch, heads, length, width = 2, 3, 10, 8
    query = torch.randn(batch, heads, length, width, requires_grad=True)
    product = 2 * batch * heads * length * length * width
    with flop_counter() as counter:
        output = scaled_dot_product_attention(query, query, query)
        assert counter.get_total_flops() == 2 * product
        output.sum().backward()
    assert all('for_cpu' in str(operation) for operation in counter.get_flop_counts()['Global'])
    # The backward pass has four products, and computes the scores again.
    assert counter.get_total_flops() == (2 + 5) * product


def test_a_step_matches_a_count_by_hand_and_leaves_the_model_alone(checkpoint):
    model = load_trained(checkpoint, amp=False).model.eval()
    before = {key: value.clone() for key, value in model.state_dict().items()}
    step = count_step(model, batch_size=4, num_views=2, num_classes=2)

    patches, tokens, width = 4, 5, 64
    embedding = 2 * patches * (3 * 32 * 32) * width
    block = 2 * tokens * 12 * width**2 + 4 * tokens**2 * width
    assert step.frozen_per_view == embedding + block
    # Forward, and then the gradients of the weights and of the inputs, for each of 8 views.
    assert 3 * 8 * block < step.trained_per_step < 6 * 8 * block
    assert not model.training
    assert all(value.equal(before[key]) for key, value in model.state_dict().items())
