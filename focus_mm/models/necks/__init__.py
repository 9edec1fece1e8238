from .cls_neck import ClsNeck
from .part_necks import APLNeck, DCPDNeck

__all__ = ['APLNeck', 'ClsNeck', 'DCPDNeck']
