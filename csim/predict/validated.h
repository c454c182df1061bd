// The hash of the RTL that the predictor last agreed with. `make validate-predictor` writes it.
#define SY_PREDICTOR_RTL_HASH "3d5b4f64b4b07aad297ea94ac44d1437"
