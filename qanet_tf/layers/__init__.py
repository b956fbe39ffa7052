"""Keras layers, one idea a file. They take plain arguments and Keras's masks, and import nothing else of this package.

Axes: B batch, C context tokens, Q question tokens, T either, D width, H heads. A mask [B, T] is false on padding.
"""

from qanet_tf.layers.aligned_question import AlignedQuestion
from qanet_tf.layers.char_cnn import CharCNN
from qanet_tf.layers.coattention import Coattention
from qanet_tf.layers.context_query_attention import DotAttention, TrilinearAttention
from qanet_tf.layers.dropout import SharedDropout
from qanet_tf.layers.encoder_block import EncoderBlock
from qanet_tf.layers.encoder_stack import EncoderStack
from qanet_tf.layers.feed_forward import FeedForward
from qanet_tf.layers.highway import Highway
from qanet_tf.layers.iterative_decoder import IterativeDecoder
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.pointer import Pointer
from qanet_tf.layers.question_attention import QuestionAttention
from qanet_tf.layers.question_gate import QuestionGate
from qanet_tf.layers.recurrent import BiRNN, RecurrentStack
from qanet_tf.layers.self_attention import SelfAttention
from qanet_tf.layers.self_matching import SelfMatching
from qanet_tf.layers.separable_conv import SeparableConv

__all__ = [
    "AlignedQuestion",
    "BiRNN",
    "CharCNN",
    "Coattention",
    "DotAttention",
    "EncoderBlock",
    "EncoderStack",
    "FeedForward",
    "Highway",
    "IterativeDecoder",
    "Linear",
    "Pointer",
    "QuestionAttention",
    "QuestionGate",
    "RecurrentStack",
    "SelfAttention",
    "SelfMatching",
    "SeparableConv",
    "SharedDropout",
    "TrilinearAttention",
]
