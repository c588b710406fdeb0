# Cuts procs x span into a shuffled job list of `jobs` pieces, whose optimal makespan is thus the
# span. One cut in four is a pinwheel of five pieces, which no straight cuts could make.
#     awk -v procs=64 -v span=3600 -v jobs=50 -v seed=1 -f cut_rectangle.awk

# Park and Miller's generator, since rand() differs between awks.
function below(bound) {
    seed = seed * 16807 % 2147483647
    return int(seed / 2147483647 * bound)
}

function add(piece_width, piece_height) {
    width[++count] = piece_width
    height[count] = piece_height
}

function pinwheel(w, h,    left, right, low, high) {
    left = 1 + below(w - 2)
    right = left + 1 + below(w - left - 1)
    low = 1 + below(h - 2)
    high = low + 1 + below(h - low - 1)
    add(right, low)
    add(w - right, high)
    add(w - left, h - high)
    add(left, h - low)
    add(right - left, high - low)
}

function halve(w, h,    part) {
    if (w > 1 && (h == 1 || below(2))) {
        part = 1 + below(w - 1)
        add(part, h)
        add(w - part, h)
    } else {
        part = 1 + below(h - 1)
        add(w, part)
        add(w, h - part)
    }
}

# Removes a piece, and leaves its sides in W and H.
function take(piece) {
    W = width[piece]
    H = height[piece]
    width[piece] = width[count]
    height[piece] = height[count--]
}

# The piece under a random point, so that large ones are cut first.
function hit(    point, piece) {
    point = below(procs * span)
    for (piece = 1; (point -= width[piece] * height[piece]) >= 0; piece++);
    return piece
}

BEGIN {
    below(1)
    below(1)
    add(procs, span)
    while (count < jobs) {
        take(hit())
        if (W * H == 1) {
            add(W, H)
        } else if (W >= 3 && H >= 3 && count + 5 <= jobs && below(4) == 0) {
            pinwheel(W, H)
        } else {
            halve(W, H)
        }
    }
    print "id,procs,time"
    for (id = 1; count > 0; id++) {
        take(1 + below(count))
        print id "," W "," H
    }
}
