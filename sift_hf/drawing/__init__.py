"""Pictures of graphs: arcs over words, as SVG and as text."""
