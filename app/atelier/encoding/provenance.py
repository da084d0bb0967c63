"""The XMP packet that marks a picture as the work of a model, in the IPTC terms that platforms read."""

PACKET = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about=""
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="Atelier"
 xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/{}"/>
</rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def xmp_packet(*, generated: bool) -> bytes:
    """`generated` says that a model made the whole picture. Otherwise a model edited someone's picture."""
    return PACKET.format("trainedAlgorithmicMedia" if generated else "compositeWithTrainedAlgorithmicMedia").encode()


def marked_gif(gif: bytes, *, generated: bool) -> bytes:
    """Pillow writes no XMP to a GIF, so add the extension block that XMP defines, before the closing byte."""
    # The packet is not cut into GIF's counted blocks. This run of falling bytes leads any reader to its end anyway.
    landing = bytes([1, *range(255, -1, -1), 0])
    return gif[:-1] + b"!\xff\x0bXMP DataXMP" + xmp_packet(generated=generated) + landing + gif[-1:]


def marked_mp4(mp4: bytes, *, generated: bool) -> bytes:
    """Add the box that XMP defines, at the end, where it moves nothing that the index points to."""
    box = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp_packet(generated=generated)
    return mp4 + (4 + len(box)).to_bytes(4) + box
