"""Writes a CSV file of texts and labels as two LIBSVM files of TF-IDF weights.

The features are the words and the pairs of words of the training rows. Every fifth
row is a test row.
"""

import argparse

import pandas as pd
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("csv", "train", "test"):
        parser.add_argument(name)
    args = parser.parse_args()
    table = pd.read_csv(args.csv, keep_default_na=False)
    texts, labels = table.iloc[:, 0], table.iloc[:, -1].factorize(sort=True)[0]
    held = table.index % 5 == 0
    vectorizer = TfidfVectorizer(ngram_range=(1, 2)).fit(texts[~held])
    for path, rows in ((args.train, ~held), (args.test, held)):
        dump_svmlight_file(vectorizer.transform(texts[rows]), labels[rows], path, zero_based=False)


if __name__ == "__main__":
    main()
