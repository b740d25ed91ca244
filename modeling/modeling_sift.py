"""SIFT: RoBERTa with a relational graph network over each text's semantic graph (Wu, Peng and Smith 2021)."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from huggingface_hub import ModelCard
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import Linear as PyGLinear
from transformers import RobertaModel, RobertaPreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.models.roberta.modeling_roberta import RobertaClassificationHead

from .batching import encode_in_chunks
from .biaffine import Biaffine
from .carried_parser import CarriedParser
from .configuration_sift import SemanticGraphConfig
from .errors import InputError
from .gat import GroupedGATConv
from .graph import check_formalism
from .graph_encoder import GraphEncoder
from .heads import FusionHead
from .hub import PushWithCard
from .matcher import Marks, Matcher, Mix
from .model_card import model_card
from .node_inputs import average_concepts, average_wordpieces
from .pipeline_sift import SemanticGraphPipeline
from .processing_sift import SemanticGraphProcessor
from .rgcn import GroupedRGCNConv

_NO_GRAPHS = "this model needs graphs: make its inputs with SemanticGraphProcessor, not a tokenizer"
_MARKS_DEVIATION = 0.05
_NO_LABELS = (
    "in training, the light variant needs labels for its graph loss; "
    "with label_smoothing_factor or compute_loss_func, the Trainer keeps them from the model"
)


@dataclass
class SemanticGraphOutput(SequenceClassifierOutput):
    """Nodes are in the order of `graph_nodes`, and padding has zeros."""

    node_states: Tensor | None = None  # [batch, node, graph_dim], after the last graph layer
    pair_attention: Tensor | None = None  # [batch, node, node]; a row sums to 1 over the other graph's nodes


class RobertaForSemanticGraphClassification(PushWithCard, RobertaPreTrainedModel):
    """Classifies or scores a text, or a pair of texts, with their graphs. `SemanticGraphProcessor` makes its inputs."""

    config: SemanticGraphConfig
    config_class = SemanticGraphConfig
    accepts_loss_kwargs = False  # the loss is a batch's mean; the Trainer must scale it for gradient accumulation
    _keep_in_fp32_modules_strict = ["parser.*.weight", "parser.*.bias"]  # noqa: RUF012
    _keys_to_ignore_on_load_unexpected = ["lm_head", "pooler", "^scaffold"]  # noqa: RUF012

    def __init__(self, config: SemanticGraphConfig) -> None:
        config.check()
        super().__init__(config)
        if config.has_encoder:
            self.roberta = RobertaModel(config, add_pooling_layer=False)
        else:
            self._keys_to_ignore_on_load_unexpected = [".*"]
        if config.has_graph_layers:
            self.graph_encoder = GraphEncoder(config)
        if config.has_graph_layers or config.sift_variant == "hidden":
            self.fusion_head = FusionHead(config)
        if config.has_plain_classifier:
            self.classifier = RobertaClassificationHead(config)
        if config.has_matcher:
            self.matcher = Matcher(config.num_labels)
        if config.graph_matching:
            self.mix = Mix()
        self.marks = Marks(config.hidden_size) if config.has_marks else None
        self.parser: CarriedParser | None = None
        if config.parser_config:
            self._carry(CarriedParser.from_config_dict(config.parser_config))
        self._name_remote_code()
        self.post_init()
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.config.encoder_mode != "finetune":  # here, because `from_pretrained` unfreezes what it loads
            self.roberta.eval().requires_grad_(False)
        if self.config.graph_matching:  # it is fitted apart, and has no part in the training loss
            self.matcher.requires_grad_(False)
        return self

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, GroupedRGCNConv | GroupedGATConv | PyGLinear):
            for name, weight in module.named_parameters(recurse=False):
                bound = 0.0 if name == "bias" else (6 / sum(weight.shape[-2:])) ** 0.5  # Glorot, as in PyG
                init.uniform_(weight, -bound, bound)
        elif isinstance(module, Biaffine):
            init.normal_(module.weight, std=self.config.initializer_range)
        elif isinstance(module, Marks):
            init.normal_(module.weight, std=_MARKS_DEVIATION)
        elif isinstance(module, Matcher):
            init.zeros_(module.weight)
            init.zeros_(module.bias)
        elif isinstance(module, Mix):
            init.ones_(module.encoder_weight)
            init.zeros_(module.matcher_weight)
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
        if self.config.sift_variant == "hidden" and self.parser is not None:
            if carried is None or carried.fingerprint != self.parser.fingerprint:
                raise InputError("the hidden variant's weights fit the states of its own parser, and of no other")
            return
        if carried is not None:
            check_formalism(carried.formalism, self.config.formalism)
            self.config.formalism = carried.formalism
        self._carry(carried)
        self.config.parser_config = None if carried is None else carried.config.to_diff_dict()

    def _carry(self, parser: CarriedParser | None) -> None:
        self.parser = parser
        if parser is not None and self.config.sift_variant == "hidden":
            self.parser_projection = nn.Linear(parser.config.encoder_config.hidden_size, self.config.graph_dim)
            self.parser_projection.to(self.fusion_head.out_proj.weight)

    def card(self, repo_id: str) -> ModelCard:
        return model_card(self.config, repo_id)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        graph_nodes: Tensor | None = None,
        graph_edges: Tensor | None = None,
        graph_concepts: Tensor | None = None,
        labels: Tensor | None = None,
        text_characters: Tensor | None = None,
        encoder_states: Tensor | None = None,
        parser_states: Tensor | None = None,
        output_node_states: bool = False,
        output_pair_attention: bool = False,
        match_evidence: Tensor | None = None,
        match_marks: Tensor | None = None,
    ) -> SemanticGraphOutput:
        """The graph, match and character tensors are padded at the end with rows of -1. A pair's two texts share them.

        Args:
            input_ids, attention_mask: [batch, wordpiece]
            graph_nodes: [batch, node, 3]: first wordpiece, one past the last, and which text (0 or 1).
            graph_edges: [batch, edge, 3]: source node, target node, relation id.
            graph_concepts: [batch, piece, 2]: an unanchored node, and a token id of its concept.
            labels: [batch] class ids or scores, or [batch, label] zeros and ones.
            text_characters: [batch, character, 2]: a code point, and which text. For the hidden variant's parser.
            encoder_states, parser_states: What `embed` and `pool_parser_states` give, if computed beforehand.
            match_evidence: [batch, feature, 2]: a feature of the matcher's, and its count.
            match_marks: [batch, mark, 2]: a wordpiece's position, and a mark on it.
        """
        config, graphs = self.config, None
        trains_light = self.training and config.sift_variant == "light"
        if trains_light and labels is None:
            raise InputError(_NO_LABELS)
        predicts_from_graphs = config.has_graph_layers and not config.has_plain_classifier
        reads_graphs = predicts_from_graphs or trains_light or output_node_states or output_pair_attention
        if reads_graphs and not config.has_graph_layers:
            raise InputError(f"the {config.sift_variant} variant has no graph layers, so no nodes to return")
        if reads_graphs and (graph_nodes is None or graph_edges is None):
            raise InputError(_NO_GRAPHS)
        if (config.has_matcher and match_evidence is None) or (config.has_marks and match_marks is None):
            raise InputError(_NO_GRAPHS)
        if not config.has_encoder:
            logits = self.matcher(match_evidence)
            return SemanticGraphOutput(loss=None if labels is None else self.loss(logits, labels), logits=logits)

        if encoder_states is None:
            if input_ids is None:
                raise InputError("this model needs input_ids")
            nodes = graph_nodes if reads_graphs else None
            encoder_states = self.embed(input_ids, attention_mask, nodes, graph_concepts, match_marks)
        states = encoder_states.to(self.dtype)
        first_token = states[:, 0]
        if reads_graphs and graph_nodes is not None:
            graphs = self.graph_encoder(states[:, 1:], graph_nodes[..., 2], graph_edges)

        if config.has_plain_classifier:
            logits = self.classifier(states[:, :1])
        elif graphs is not None:
            logits = self.fusion_head(first_token, graphs.pooled)
        else:
            pooled = self.pool_parser_states(text_characters) if parser_states is None else parser_states
            logits = self.fusion_head(first_token, self.parser_projection(pooled.to(self.dtype)).relu())
        # The encoder trains on its own logits. Trained on top of the matcher's, it would learn only to overrule them.
        if config.graph_matching and not self.training:
            logits = self.mix(logits, self.matcher(match_evidence))

        loss = None if labels is None else self.loss(logits, labels)
        if trains_light and graphs and loss is not None and labels is not None:
            loss = loss.lerp(self.loss(self.fusion_head(first_token, graphs.pooled), labels), config.graph_loss_weight)
        return SemanticGraphOutput(
            loss=loss,
            logits=logits,
            node_states=graphs.node_states if graphs and output_node_states else None,
            pair_attention=graphs.pair_attention if graphs and output_pair_attention else None,
        )

    def embed(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        graph_nodes: Tensor | None = None,
        graph_concepts: Tensor | None = None,
        match_marks: Tensor | None = None,
    ) -> Tensor:
        """All that the heads take from the encoder: the first token, then each node. [batch, 1 + node, hidden]"""
        config, embeddings = self.config, self.roberta.get_input_embeddings()
        states = embeddings(input_ids)
        if self.marks is not None:
            states = states + self.marks(match_marks, input_ids.shape[1])
        if config.encoder_mode != "static":
            mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
            states = self._encode(input_ids, states, mask)
        if graph_nodes is None:
            return states[:, :1]
        nodes = average_wordpieces(embeddings(input_ids) if config.sift_variant == "parallel" else states, graph_nodes)
        if graph_concepts is not None and graph_concepts.numel() and config.unaligned_nodes == "concept":
            nodes = nodes + average_concepts(embeddings, graph_concepts, nodes.shape[1])
        return torch.cat([states[:, :1], nodes], dim=1)

    def pool_parser_states(self, text_characters: Tensor | None) -> Tensor:
        """The hidden variant's vector for each text: [batch, text, the parser's hidden size]."""
        if self.parser is None:
            raise InputError("the hidden variant reads a parser's states: call model.set_parser(load_parser('dm'))")
        if text_characters is None:
            raise InputError("this model needs the text: make its inputs with SemanticGraphProcessor, not a tokenizer")
        texts = [
            "".join(chr(character) for character, owner in row if owner == side)
            for row in text_characters.tolist()
            for side in range(self.config.num_texts)
        ]
        return self.parser.pool(texts).unflatten(0, (-1, self.config.num_texts))

    def _encode(self, input_ids: Tensor, embeddings: Tensor, attention_mask: Tensor) -> Tensor:
        chunk = self.config.chunk_by_length
        # On a GPU, more and smaller calls can be slower, and a number of calls that differs between ranks hangs FSDP.
        if chunk or (chunk is None and input_ids.device.type == "cpu"):
            return encode_in_chunks(self.roberta, input_ids, embeddings, attention_mask)
        positions = self.roberta.embeddings.create_position_ids_from_input_ids(input_ids, self.config.pad_token_id)
        output = self.roberta(inputs_embeds=embeddings, position_ids=positions, attention_mask=attention_mask)
        return output.last_hidden_state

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
