"""Small families of two registers, tied by one condition."""


def family(condition, p=5, pool="1..1"):
    return f"""
        let p = {p}
        grid 1x2
        symbols 0..p - 1
        rule Tie(d) {{ require {condition} }}
        pool {pool} {{ for d in alphabet {{ Tie(d) }} }}
    """


AFFINE = family("r1c2 == (3 * r1c1 + d) % p")
