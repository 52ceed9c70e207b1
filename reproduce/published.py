"""The numbers that Reing, Ver Steeg and Galstyan print. They are only ever shown beside ours."""

PARITIES = ("5-parity", "10-parity", "15-parity", "20-parity")
MDS_CODES = ("MDS(7,3)", "MDS(7,5)", "MDS(11,3)", "MDS(11,5)")

# Tables 1 and 3: the means, for the parities and then the codes.
_NLL = {
    "RNN": (0.01, 0.04, 0.693, 0.693, 5.72, 13.62, 7.30, 26.36),
    "LSTM": (0.05, 0.02, 0.693, 0.693, 5.92, 4.56, 7.40, 26.36),
    "GRU": (0.01, 0.01, 0.693, 0.693, 5.86, 13.63, 26.36, 26.36),
    "MADE": (0.02, 0.03, 0.05, 0.475, 4.27, 4.39, 10.53, 12.47),
    "MADE-U": (0.01, 0.02, 0.04, 0.08, 4.61, 4.63, 10.85, 12.25),
    "MADE-S": (0.04, 0.03, 0.03, 0.09, 4.52, 4.22, 11.36, 11.97),
    "AE-MLP": (2.79, 6.5, 8.18, 12.57, 13.63, 13.64, 26.38, 26.36),
    "VAE-MLP": (3.24, 6.15, 10.38, 13.85, 13.62, 13.62, 26.37, 26.37),
    "NID": (0.01, 2.28, 4.78, 11.12, 1.67, 6.47, 6.48, 14.46),
    "NID + MLP": (0.01, 0.01, 0.03, 0.05, 0.04, 0.29, 0.01, 0.35),
}
NLL = {
    (model, table): value
    for model, values in _NLL.items()
    for table, value in zip(PARITIES + MDS_CODES, values, strict=True)
}
# Table 2: NID's estimates at orders 2 to 5.
DIFFERENCES = {"5-parity": (0, 0, 0.648, 0.409), "MDS(7,3)": (0, 1.49, 0.77, 0.01)}
# Tables 4 and 5.
RETINA_NLL = {
    "AE-MLP": 15.85, "AE-Conv": 12.64, "VAE-MLP": 17.78, "VAE-Conv": 19.16, "MADE-50": 18.10,
    "NID-Maxpool": 18.89, "NID-Mean": 11.61,
}  # fmt: skip
RETINA_DIFFERENCES = (15.23, 53.42, 18.2, 10.44, 2.08)
# Tables 6 and 7, in bits.
TWO_SOURCES = {
    "redundant": (1, 0, 1, 0, 1),
    "unique": (1, 1, 0, 1, 1),
    "xor": (0, 1, 0, 1, 0),
    "and": (0.311, 0.5, 0.311, 0.5, 0.311),
    "red-xor": (1.5, 1.5, 1, 1, 1),
    "xor-and": (0.5, 1, 0.5, 1, 0.5),
}
THREE_SOURCES = {
    "redundant3": (1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0),
    "xor3": (0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1),
    "and3": (0.1379, 0.1556, 0.25, 0.1379, 0, 0, 0, 0, 0, 0, 0.4056),
    "sum3": (0.311, 0.5, 1, 0.311, 0, 0, 0, 0, 0, 0, 1.5),
    "copy3": (1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 0),
}
