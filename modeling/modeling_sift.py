"""SIFT: RoBERTa with a relational graph network over each text's semantic graph (Wu, Peng and Smith 2021)."""

from typing import Any

import torch
from huggingface_hub import ModelCard
from torch import Tensor, nn
from torch.nn import functional
from transformers import RobertaModel, RobertaPreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.models.roberta.modeling_roberta import RobertaClassificationHead

from .batching import encode_in_chunks
from .biaffine import Biaffine
from .carried_parser import CarriedParser
from .configuration_sift import SemanticGraphConfig
from .errors import InputError
from .graph import check_formalism
from .graph_encoder import GraphEncoder, average_concepts, average_wordpieces
from .hub import PushWithCard
from .model_card import model_card
from .pipeline_sift import SemanticGraphPipeline
from .processing_sift import SemanticGraphProcessor
from .rgcn import GroupedRGCNConv


class FusionHead(nn.Module):
    """Classifies the first token's state together with the pooled graphs."""

    def __init__(self, config: SemanticGraphConfig, graphs_dim: int) -> None:
        super().__init__()
        self.dense = nn.Linear(config.hidden_size, config.hidden_size)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.norm = nn.LayerNorm(config.hidden_size + graphs_dim)
        self.out_proj = nn.Linear(config.hidden_size + graphs_dim, config.num_labels)

    def forward(self, states: Tensor, graphs: Tensor) -> Tensor:
        first_token = self.dropout(self.dense(states[:, 0]).tanh())
        return self.out_proj(self.norm(torch.cat([first_token, graphs], dim=-1)))


class RobertaForSemanticGraphClassification(PushWithCard, RobertaPreTrainedModel):
    """Classifies or scores a text, or a pair of texts, with their graphs. `SemanticGraphProcessor` makes its inputs."""

    config: SemanticGraphConfig
    config_class = SemanticGraphConfig
    accepts_loss_kwargs = False  # the loss is a batch's mean; the Trainer must scale it for gradient accumulation
    _keep_in_fp32_modules_strict = ["parser.*.weight", "parser.*.bias"]  # noqa: RUF012
    _keys_to_ignore_on_load_unexpected = ["lm_head", "pooler"]  # noqa: RUF012

    def __init__(self, config: SemanticGraphConfig) -> None:
        config.check()
        super().__init__(config)
        self.roberta = RobertaModel(config, add_pooling_layer=False)
        if config.uses_graphs:
            self.graph_encoder = GraphEncoder(config)
            self.fusion_head = FusionHead(config, self.graph_encoder.output_dim)
        else:
            self.classifier = RobertaClassificationHead(config)
        self.parser = CarriedParser.from_config_dict(config.parser_config) if config.parser_config else None
        self._name_remote_code()
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, GroupedRGCNConv):
            for weight in (module.weight, module.comp, module.root):
                if weight is not None:
                    bound = (6 / sum(weight.shape[-2:])) ** 0.5  # Glorot for each matrix of a stack, as in PyG
                    init.uniform_(weight, -bound, bound)
            init.zeros_(module.bias)
        elif isinstance(module, Biaffine):
            init.normal_(module.weight, std=self.config.initializer_range)
        else:
            super()._init_weights(module)

    def _name_remote_code(self) -> None:
        """Saving copies this file and all that it imports; these entries tell the Auto classes what is where."""
        classes: dict[str, type] = {
            "AutoConfig": SemanticGraphConfig,
            "AutoModel": RobertaForSemanticGraphClassification,
            "AutoModelForSequenceClassification": RobertaForSemanticGraphClassification,
            "AutoProcessor": SemanticGraphProcessor,
        }
        self.config.auto_map = {name: _reference(cls) for name, cls in classes.items()}
        self.config.custom_pipelines = {
            "text-classification": {
                "impl": _reference(SemanticGraphPipeline),
                "pt": ["AutoModelForSequenceClassification"],
            }
        }

    def set_parser(self, parser: Any) -> None:
        """Carry a frozen copy of a biaffine parser, so that the saved model takes raw text. `None` removes it."""
        carried = None if parser is None else CarriedParser.copy_of(parser).to(self.device)
        if carried is not None:
            check_formalism(carried.formalism, self.config.formalism)
            self.config.formalism = carried.formalism
        self.parser = carried
        self.config.parser_config = None if carried is None else carried.config.to_diff_dict()

    def card(self, repo_id: str) -> ModelCard:
        return model_card(self.config, repo_id)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        graph_nodes: Tensor | None = None,
        graph_edges: Tensor | None = None,
        graph_concepts: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> SequenceClassifierOutput:
        """The graph tensors are padded at the end with rows of -1. A pair's two graphs share them.

        Args:
            input_ids, attention_mask: [batch, wordpiece]
            graph_nodes: [batch, node, 3]: first wordpiece, one past the last, and which text (0 or 1).
            graph_edges: [batch, edge, 3]: source node, target node, relation id.
            graph_concepts: [batch, piece, 2]: an unanchored node, and a token id of its concept.
            labels: [batch] class ids or scores, or [batch, label] zeros and ones.
        """
        states = self._encode(input_ids, torch.ones_like(input_ids) if attention_mask is None else attention_mask)
        if not self.config.uses_graphs:
            logits = self.classifier(states)
        elif graph_nodes is None or graph_edges is None:
            raise InputError("this model needs graphs: make its inputs with SemanticGraphProcessor, not a tokenizer")
        else:
            nodes = average_wordpieces(states, graph_nodes)
            if graph_concepts is not None and graph_concepts.numel() and self.config.unaligned_nodes == "concept":
                nodes = nodes + average_concepts(self.roberta.get_input_embeddings(), graph_concepts, nodes.shape[1])
            logits = self.fusion_head(states, self.graph_encoder(nodes, graph_nodes[..., 2], graph_edges))
        return SequenceClassifierOutput(loss=None if labels is None else self.loss(logits, labels), logits=logits)

    def _encode(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        chunk = self.config.chunk_by_length
        # On a GPU, more and smaller calls can be slower, and a number of calls that differs between ranks hangs FSDP.
        if chunk or (chunk is None and input_ids.device.type == "cpu"):
            return encode_in_chunks(self.roberta, input_ids, attention_mask)
        return self.roberta(input_ids, attention_mask).last_hidden_state

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.config.problem_type is None:  # as transformers' own classifiers guess it
            kind = "multi_label_classification" if labels.is_floating_point() else "single_label_classification"
            self.config.problem_type = "regression" if self.config.num_labels == 1 else kind
        logits = logits.float()
        if self.config.problem_type == "regression":
            return functional.mse_loss(logits, labels.view_as(logits).float())
        if self.config.problem_type == "multi_label_classification":
            return functional.binary_cross_entropy_with_logits(logits, labels.float())
        return functional.cross_entropy(logits, labels.view(-1))


def _reference(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"


RobertaForSemanticGraphClassification.register_for_auto_class("AutoModel")
