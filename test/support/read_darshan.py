"""Prints a Darshan log of format 3.41, with no Darshan: no package has it."""
import struct
import sys
import zlib

# The places of some counters in a record, after its id and rank.
POSIX = {0: "opens", 3: "reads", 4: "writes", 5: "seeks", 8: "fsyncs", 14: "bytes_read",
         15: "bytes_written", 17: "max_byte_written", 19: "consec_writes", 21: "seq_writes",
         41: "write_1k_10k"}
MPI_IO = {0: "indep_opens", 1: "coll_opens", 2: "indep_reads", 3: "indep_writes", 4: "coll_reads",
          5: "coll_writes", 14: "bytes_read", 15: "bytes_written"}


def inflate(packed: bytes) -> bytes:
    plain = b""
    while packed:
        stream = zlib.decompressobj()
        plain += stream.decompress(packed)
        packed = stream.unused_data
    return plain


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        log = file.read()
    version, magic, _, partial, *places = struct.unpack_from("=8sqqQ130Q", log)
    assert magic == 6567223
    ranks = struct.unpack_from("=7q", inflate(log[1328:places[0]]))[5]
    print(f"version {version[:4].decode()}, {ranks} ranks, partial {partial}")

    def region(number: int) -> bytes:
        return inflate(log[places[2 * number]:][:places[2 * number + 1]])

    names, rest = {}, region(0)
    while rest:
        name, after = rest[8:].split(b"\0", 1)
        names[struct.unpack_from("=Q", rest)[0]], rest = name.decode(), after

    for title, module, count, shown in ("POSIX", 1, 69, POSIX), ("MPI-IO", 2, 51, MPI_IO):
        for key, rank, *values in struct.iter_unpack(f"=Qq{count}q17d", region(1 + module)):
            words = [f"{name}={values[at]}" for at, name in shown.items() if values[at]]
            if module == 1:
                words += [f"{name}={values[at]}x{values[at + 4]}"
                          for name, at in (("stride", 49), ("access", 57)) if values[at]]
            print(title, rank, names[key], *words)

    for title, module in ("DXT_POSIX", 10), ("DXT_MPIIO", 11):
        rest = region(1 + module)
        while rest:
            key, rank, _, host, writes, reads = struct.unpack_from("=Qqq64sqq", rest)
            end = 104 + 32 * (writes + reads)
            parts = [f"{at}+{size}" for at, size, _, _ in struct.iter_unpack("=qqdd", rest[104:end])]
            print(title, rank, names[key], host.rstrip(b"\0").decode(),
                  "writes=" + ",".join(parts[:writes]), "reads=" + ",".join(parts[writes:]))
            rest = rest[end:]

    rest = region(1 + 15)
    while rest:
        key, rank, _, count = struct.unpack_from("=Qqdq", rest)
        bins = struct.unpack_from(f"={2 * count}q", rest, 48)
        print("HEATMAP", rank, names[key], f"written={sum(bins[:count])} read={sum(bins[count:])}")
        rest = rest[48 + 16 * count:]


main()
