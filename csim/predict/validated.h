// The hash of the RTL that the predictor last agreed with. `make validate-predictor` writes it.
#define SY_PREDICTOR_RTL_HASH "02719ec5820dd0a406a1aaa88c4a61c5"
