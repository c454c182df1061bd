"""What the RTL would be as a chip: its gates, its timing, an FPGA, and proofs."""
